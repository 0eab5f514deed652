# Starts typed commands through gpurun. A fish function can neither be named after a path nor run in the
# background, so Enter writes "gpurun" into the line, before each command that gpurun would steer.

function __gpurun_steers --argument-names text
    set -l name (command gpurunctl steered-name -- $text 2>/dev/null)
    and not functions -q -- $name
    and not builtin -q -- $name
end

function __gpurun_prefix_line
    commandline --is-valid; and not commandline --paging-mode; and command -q gpurunctl; or return
    set -l typed (commandline | string collect)

    # Cuts the line at operators, but not inside quotes, brackets, comments, redirections or words.
    set -l quoted '\\\\.|\'(?:\\\\.|[^\'])*+\'|"(?:\\\\.|[^"])*+"|\((?:(?2)|[^)])*+\)|\{(?:(?2)|[^}])*+\}'
    set -l plain '(?<!\S)#[^\n]*|[<>]&|&>|(?<=[^\s&])&(?=[^\s&;|])|[^;|&\n]'
    string match -qra -- "(?s)(?<pieces>(?:($quoted)|$plain)++|.)" $typed

    set -l lead '(?:\s|\\\\\n|(?:and|or|not|time|if|else|while|begin|command|exec|\w+=[^\s\'"(\\\\]*)\s)*+'
    set -l line ''
    for piece in $pieces
        if string match -qr -- "(?s)^(?<before>$lead)(?!\w+=|[-#;|&])(?<text>.+)" $piece; and __gpurun_steers $text
            set piece "$before"'gpurun '"$text"
        end
        set line "$line$piece"
    end
    test "$line" = "$typed"; or commandline -r -- $line
end

function __gpurun_execute
    __gpurun_prefix_line
    commandline -f execute
end

for key in \r \n
    bind $key __gpurun_execute
    bind -M insert $key __gpurun_execute
end
