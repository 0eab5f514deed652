# Starts typed commands through gpurun. A fish function can neither be named after a path nor run in the
# background, so Enter writes "gpurun" into the line, before each command that gpurun would steer.

function __gpurun_prefix_process
    set -l prefix '\s*(?:(?:and|or|not|time|if|while|begin|command|exec|\w+=[^\s\'"(]*)\s+)*'
    set -l parts (string match -r -- "(?s)^($prefix)(\S.*)" (commandline -p | string collect))
    test (count $parts) = 3; or return
    set -l name (command gpurunctl steered-name -- $parts[3] 2>/dev/null); or return
    if not functions -q -- $name; and not builtin -q -- $name; and not string match -qr '^\w+=' -- $parts[3]
        commandline -rp -- "$parts[2]gpurun $parts[3]"
    end
end

function __gpurun_prefix_line
    commandline --is-valid; and not commandline --paging-mode; and command -q gpurunctl; or return
    set -l cursor (string length -- (commandline | string collect))
    while test "$cursor" -gt 0
        commandline -C $cursor
        set -l before (string length -- (commandline -pc | string collect); or echo 0)
        __gpurun_prefix_process
        set cursor (math $cursor - $before[1] - 1)
    end
    commandline -C (string length -- (commandline | string collect))
end

for mode in default insert
    bind -M $mode \r __gpurun_prefix_line execute
    bind -M $mode \n __gpurun_prefix_line execute
end
