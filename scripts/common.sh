# shellcheck shell=bash
# Shared by the entry scripts. Progress goes to standard error, which leaves standard output to the command.
set -euo pipefail

top=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
preset=release
build_directory=$top/build

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# install_packages LIST...: installs the missing ones of the Debian packages named in the files.
install_packages() {
    local wanted missing
    mapfile -t wanted < <(sed 's/#.*//' "$@" | xargs -n1 | sort -u)
    if ! command -v apt-get >/dev/null; then
        echo "This needs your distribution's equivalents of these Debian packages: ${wanted[*]}" >&2
        return
    fi
    mapfile -t missing < <(comm -23 <(printf '%s\n' "${wanted[@]}") \
        <(dpkg-query -W -f '${db:Status-Status} ${Package}\n' | sed -n 's/^installed //p' | sort -u))
    ((${#missing[@]} > 0)) || return 0
    echo "Installing ${missing[*]}" >&2
    if ! { as_root apt-get update -qq &&
        as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
    } </dev/null >&2; then
        echo "Could not install the packages. As root, run: apt-get install ${missing[*]}" >&2
        return 1
    fi
}

# build TARGET...: silent when there is nothing to do.
build() {
    install_packages "$top/scripts/packages/build"
    mkdir -p "$build_directory"
    (
        flock 9
        [[ -f $build_directory/build.ninja ]] ||
            cmake -S "$top" --preset "$preset" --log-level=WARNING -DGPURUN_WERROR="${GPURUN_WERROR:-OFF}"
        ninja -C "$build_directory" -j "$(nproc)" "$@" | sed -u '/^ninja: [En][no]/d; /Re-checking globbed/d'
    ) </dev/null >&2 9>"$build_directory/.lock"
}
