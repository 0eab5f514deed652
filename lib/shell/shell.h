#pragma once

#include "invocation/invocation.h"

namespace gpurun {

// A program that a script starts. Its argv can hold unknown_mark.
struct ShellLaunch {
    Invocation invocation;
    bool replaces_shell = false;     // By exec.
    bool forwards_arguments = false; // Is given "$@".
    bool doubtful = false;           // Depends on a condition that only running the script could decide.
    bool utility = false;            // Is one of the tools that scripts do their chores with.
};

struct ShellReading {
    std::vector<ShellLaunch> launches; // In order.
    Strings problems;
};

// Works out what a script would start, and runs nothing. `shell.argv` is $0, $1 and so on.
// Variables, files and path arithmetic are followed exactly; where a condition stays open, both ways are.
ShellReading read_shell_script(const Invocation& shell, std::string_view source);

constexpr size_t shell_script_limit = size_t{256} << 10;

} // namespace gpurun
