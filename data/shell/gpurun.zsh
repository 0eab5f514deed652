# Starts typed commands through gpurun. Just before a line runs, each of its commands that gpurun would steer
# gets a function of the same name, until the next prompt; other commands run as they always did.

typeset -ga __gpurun_names

__gpurun_release() {
    emulate -L zsh
    local name
    for name in $__gpurun_names; do
        [[ $functions[$name] == *'gpurun -- '* ]] && unfunction -- $name
    done
    __gpurun_names=()
}

# The arguments are the operator that ends a command, and its words.
__gpurun_wrap() {
    emulate -L zsh
    local name start=command
    (( $# > 1 && ! $+builtins[$2] )) && [[ $3 != '()' ]] || return 0
    name=$(command gpurunctl steered-name -- "${@:2}" 2>/dev/null) || return 0
    if (( ! $__gpurun_names[(Ie)$name] )); then
        (( $+builtins[$name] || $+functions[$name] )) && return 0
        # In the background, $! and signals have to mean the program.
        [[ $1 == '&'(|'!'|'|') ]] &&
            start='(( ZSH_SUBSHELL )) && exec gpurun -- '${(q)name}' "$@"; command'
    fi
    functions[$name]=$start' gpurun -- '${(q)name}' "$@"'
    __gpurun_names+=($name)
}

__gpurun_before_line() {
    emulate -L zsh
    local word
    local -a words
    for word in ${(z)3} ';'; do
        case $word in
        ';' | '&' | '&!' | '&|' | '&&' | '||' | '|' | '|&' | '(' | ')' | '{' | '}')
            __gpurun_wrap $word $words
            words=() ;;
        *) (( ! $#words && $reswords[(Ie)$word] )) || words+=($word) ;;
        esac
    done
}

autoload -Uz add-zsh-hook
add-zsh-hook preexec __gpurun_before_line
add-zsh-hook precmd __gpurun_release
