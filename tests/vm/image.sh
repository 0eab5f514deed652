# shellcheck shell=bash
# Builds the parts of the guest under $cache. The guest is this machine's own Debian release, so that programs
# built here run there, and it lives in memory: its root is the initial RAM disk.

here=${top:?}/tests/vm
cache=${XDG_CACHE_HOME:-$HOME/.cache}/gpurun-vm

debian_sources() {
    # shellcheck disable=SC2016 # apt expands these.
    apt-get indextargets --format 'deb $(REPO_URI) $(RELEASE) main' 'Origin: Debian' 'Identifier: Packages' | sort -u
}

# fetch_kernel VERSION DIRECTORY: the kernel and the one module of its own that the guest needs.
fetch_kernel() (
    cd "$2" || exit
    apt-get download -qq -o APT::Sandbox::User=root "linux-image-$1"
    dpkg-deb --fsys-tarfile ./*.deb | bsdtar -x -s '|.*/||' '*/vmlinuz-*' '*/drm.ko*' '*/modules.builtin*'
    mv vmlinuz-* vmlinuz
    rm ./*.deb
)

# make_root DIRECTORY
make_root() {
    debian_sources | mmdebstrap --quiet --variant=essential \
        --include="$(sed 's/#.*//' "$here/guest-packages" | xargs)" \
        --dpkgopt='path-exclude=/usr/share/'{doc,info,locale,man,zoneinfo}'/*' \
        --dpkgopt='path-exclude=/usr/lib/*/gconv/*' --dpkgopt='path-exclude=/usr/lib/udev/hwdb.d/*' \
        --chrooted-customize-hook='useradd -m alice; useradd -m bob; usermod -aG video,render alice' \
        --chrooted-customize-hook='rm /etc/dpkg/dpkg.cfg.d/*; systemd-machine-id-setup' \
        '' "$1/root.tar" -
    bsdtar -c --format newc -f "$1/root.cpio" "@$1/root.tar"
    rm "$1/root.tar"
}

# make_drivers VERSION DIRECTORY
make_drivers() {
    cp "$here"/drivers/* "$2"
    make -s -j "$(nproc)" -C "/usr/src/linux-headers-$1" M="$2" CONFIG_DEBUG_INFO_BTF_MODULES= modules
    strip --strip-debug "$2"/*.ko
    iasl -p "$2/optimus" "$2/optimus.asl" >/dev/null
}

# cached NAME KEY COMMAND...: runs COMMAND with a new directory as its last argument, unless $cache/NAME was
# already made for the same KEY.
cached() {
    local name=$1 key=$2 directory=$cache/$1
    shift 2
    [[ -f $directory/key && $(<"$directory/key") == "$key" ]] && return
    echo "Preparing the guest's $name" >&2
    rm -rf "$directory"
    mkdir -p "$directory"
    "$@" "$directory"
    echo "$key" >"$directory/key"
}

checksum() {
    cat "$@" | sha256sum
}

# Sets $kernel_version.
prepare_image() {
    install_packages "$here/host-packages"
    [[ $(debian_sources) ]] || as_root apt-get update -qq
    kernel_version=$(apt-cache depends linux-image-amd64 | sed -n 's/.*Depends: linux-image-//p')
    if [[ ! $kernel_version ]]; then
        echo "The test machine needs a Debian host on amd64." >&2
        return 1
    fi
    install_packages <(echo "linux-headers-$kernel_version")
    cached kernel "$kernel_version" fetch_kernel "$kernel_version"
    cached root "$(checksum /etc/debian_version "$here/guest-packages" <(declare -f make_root))" make_root
    cached drivers "$kernel_version $(checksum "$here"/drivers/*)" make_drivers "$kernel_version"
}
