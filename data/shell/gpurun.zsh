# Starts typed commands through gpurun. Just before a line runs, each of its commands that gpurun would steer
# gets a function of the same name, until the next prompt; other commands run as they always did.

typeset -ga __gpurun_names

__gpurun_release() {
    emulate -L zsh
    (( $#__gpurun_names )) && unfunction -- $__gpurun_names 2>/dev/null
    __gpurun_names=()
}

__gpurun_wrap() {
    emulate -L zsh
    local name
    (( $# && ! $+builtins[$1] && ! $+functions[$1] )) || return 0
    name=$(command gpurunctl steered-name -- "$@" 2>/dev/null) || return 0
    (( $+builtins[$name] || $+functions[$name] )) && return 0
    functions[$name]='command gpurun -- '${(q)name}' "$@"'
    __gpurun_names+=($name)
}

__gpurun_before_line() {
    emulate -L zsh
    local word
    local -a words
    for word in ${(z)3} ';'; do
        case $word in
        ';' | '&' | '&!' | '&|' | '&&' | '||' | '|' | '|&' | '(' | ')' | '{' | '}')
            __gpurun_wrap $words
            words=() ;;
        *) (( ! $#words && $reswords[(Ie)$word] )) || words+=($word) ;;
        esac
    done
}

autoload -Uz add-zsh-hook
add-zsh-hook preexec __gpurun_before_line
add-zsh-hook precmd __gpurun_release
