# shellcheck shell=bash
# Completes gpurun, gpurunctl and gpurund with what `gpurunctl complete` finds.

_gpurun() {
    # shellcheck disable=SC2034 # _init_completion sets all four.
    local cur prev words cword lines
    _init_completion -n := || return
    mapfile -t lines < <(command gpurunctl complete -- "${words[@]:0:cword}" "$cur" 2>/dev/null)
    case ${lines[0]-} in
    :command*)
        # The offset counts in COMP_WORDS, which is also split at colons and equals signs.
        local before offset
        printf -v before %s "${words[@]:0:${lines[0]#* }}"
        for ((offset = 0; ${#before} > 0 && offset < COMP_CWORD; offset++)); do
            before=${before:${#COMP_WORDS[offset]}}
        done
        _command_offset "$offset"
        ;;
    :programs) _command_offset "$COMP_CWORD" ;;
    :files) cur=${cur#--*=} && _filedir ;;
    :directories) cur=${cur#--*=} && _filedir -d ;;
    *)
        lines=("${lines[@]%%$'\t'*}")
        COMPREPLY=("${lines[@]#--*=}")
        ;;
    esac
}

complete -F _gpurun gpurun gpurunctl gpurund
