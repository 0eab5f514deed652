# shellcheck shell=bash
# Shared by the benchmarks that run on a simulated machine.
# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../scripts/common.sh"

work=$(mktemp -d)
trap 'jobs -p | xargs -r kill 2>/dev/null; rm -rf "$work"' EXIT
export HOME=$work GPURUN_SYSTEM_CONFIG_DIR=$work/etc
unset XDG_{CACHE,CONFIG,DATA,STATE}_HOME

# Whether this is the copy of the script that scripts/simulate has started.
simulated() {
    [[ -v UMOCKDEV_DIR ]]
}

# median RUNS COMMAND [HYPERFINE-OPTION...]: in milliseconds.
median() {
    hyperfine -N --runs "$1" --export-json "$work/timing.json" "${@:3}" -- "$2" >"$work/log" 2>&1 ||
        { cat "$work/log" >&2 && return 1; }
    jq '.results[0].median * 1000' "$work/timing.json"
}

# bus_owner NAME: its process id.
bus_owner() {
    busctl call org.freedesktop.DBus /org/freedesktop/DBus org.freedesktop.DBus \
        GetConnectionUnixProcessID s "$1" | cut -d' ' -f2
}

# status_field PID NAME: summed over its threads.
status_field() {
    awk -v name="$2" '$1 ~ name { sum += $2 } END { print sum }' /proc/"$1"/task/*/status
}

resident_kb() {
    awk '/^VmRSS/ { print $2 }' "/proc/$1/status"
}
