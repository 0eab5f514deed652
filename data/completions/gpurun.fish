# Completes gpurun, gpurunctl and gpurund with what `gpurunctl complete` finds.

function __gpurun_complete
    set -l words (commandline -opc)
    set -l typed (commandline -ct)
    set -l lines (command gpurunctl complete -- $words "$typed" 2>/dev/null)
    switch "$lines[1]"
        case ':command *'
            set -e words[1..(string split -f2 ' ' -- $lines[1])]
            complete -C (string join ' ' -- (string escape -- $words) "$typed")
        case :programs
            complete -C "$typed"
        case :files
            __fish_complete_path "$typed"
        case :directories
            __fish_complete_directories "$typed"
        case '*'
            string join \n -- $lines
    end
end

complete -c (string replace .fish '' (status basename)) -f -a '(__gpurun_complete)'
