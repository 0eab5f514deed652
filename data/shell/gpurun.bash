# shellcheck shell=bash
# Starts typed commands through gpurun. Just before a command that gpurun would steer, a function of the same
# name is defined for that one use; other commands run as they always did.

declare -gA __gpurun_internal=()
for __gpurun_name in $(compgen -b -k); do __gpurun_internal[$__gpurun_name]=1; done
__gpurun_name=

__gpurun_release() {
    [[ -z $__gpurun_name ]] || unset -f -- "$__gpurun_name"
    __gpurun_name=
}

__gpurun_launch() {
    __gpurun_release
    # In the background or a pipeline this process is the job, so $! and signals have to mean the program.
    ((BASHPID == $$)) || exec gpurun -- "$@"
    command gpurun -- "$@"
}

# The last argument is $_, which bash thereby gets back.
__gpurun_before_command() {
    local status=$? word=${BASH_COMMAND%% *} name
    __gpurun_release
    # Assignments, builtins and functions must not cost a process each.
    if [[ $word != '(('* && ($word != *=* || $BASH_COMMAND == *' '*) && -z ${__gpurun_internal[$word]-} ]] &&
        ! declare -F -- "$word" >/dev/null && ((BASHPID == $$)) && [[ ! -o posix ]] &&
        name=$(command gpurunctl steered-name -- "$BASH_COMMAND" 2>/dev/null) &&
        [[ $name != *[^[:alnum:]_./+@:,-]* && $(type -t -- "$name") == file ]]; then
        __gpurun_name=$name
        eval "function $name { __gpurun_launch $name \"\$@\"; }"
    fi
    return "$status"
}

# Another DEBUG trap, such as a prompt's, keeps running. It gets $?, which && hides from set -e and ERR traps.
eval "__gpurun_trap=($(trap -p DEBUG))"
if [[ ${__gpurun_trap[2]-} != *__gpurun_before_command* ]]; then
    # shellcheck disable=SC2064
    trap -- "__gpurun_before_command \"\$_\" && : \"\$_\"; ${__gpurun_trap[2]:-: \"\$_\"}" DEBUG
    PROMPT_COMMAND=${PROMPT_COMMAND:+$PROMPT_COMMAND$'\n'}__gpurun_release
fi
unset __gpurun_trap
