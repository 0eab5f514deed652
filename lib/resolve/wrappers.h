#pragma once

#include "resolve/trail.h"

namespace gpurun {

// A program that starts the command in its arguments.
struct Wrapper {
    std::string_view names;
    std::string_view
        valued_options;         // Those that take the next word. Any other word with a dash stands alone.
    int operands = 0;           // Words of its own between the options and the command.
    std::string_view verb;      // The subcommands, if it needs one.
    std::string_view separator; // Where its own words end, if they cannot be told apart otherwise.
    std::string_view signal;    // What its use says about the program.
    bool sandbox = false;
};

const Wrapper* find_wrapper(std::string_view name);

// Also true of the launchers that need code of their own, such as env, flatpak and conda.
bool is_wrapper(std::string_view name);
// Nothing if the arguments name no command.
std::optional<Trail> follow_wrapper(std::string_view name, Trail trail, const Invocation& call);

// The index of the first word from `start` that is neither an option nor an option's value.
size_t skip_options(const Strings& argv, size_t start, std::string_view valued_options);
// The value of the last of these options before `end`, written as "-o VALUE" or "--option=VALUE".
std::string option_value(const Strings& argv, size_t end, std::string_view options);

std::optional<Trail> follow_env(Trail trail, const Invocation& call);
std::optional<Trail> follow_flatpak(Trail trail, const Invocation& call);
std::optional<Trail> follow_snap(Trail trail, const Invocation& call);
std::optional<Trail> follow_conda(Trail trail, const Invocation& call);
std::optional<Trail> follow_python_project(Trail trail, const Invocation& call);
std::optional<Trail> follow_pyenv(Trail trail, const Invocation& call);
std::optional<Trail> follow_entry_launcher(Trail trail, const Invocation& call);

} // namespace gpurun
