# shellcheck shell=sh
# Puts the entries of `gpurunctl desktop enable` first, in sessions that do not read environment.d.
gpurun_menu=${XDG_DATA_HOME:-$HOME/.local/share}/gpurun/menu
if [ -d "$gpurun_menu/applications" ]; then
    case ${XDG_DATA_DIRS-} in
    "$gpurun_menu":*) ;;
    *) export XDG_DATA_DIRS="$gpurun_menu:${XDG_DATA_DIRS:-/usr/local/share:/usr/share}" ;;
    esac
fi
unset gpurun_menu
