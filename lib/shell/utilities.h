#pragma once

#include "shell/truth.h"

namespace gpurun {

struct UtilityResult {
    std::string output = unknown_text;
    Truth status = Truth::maybe;
};

// Whether scripts use this program for chores, questions and messages rather than as their purpose.
bool is_utility(std::string_view name);

// What dirname, readlink, sed and the like would print, for the uses that wrappers make of them.
UtilityResult predict_utility(const Invocation& command, const std::string& input);
// The part of it that needs no files: sed, grep, cut, tr, head, tail and expr.
UtilityResult predict_filter(std::string_view name, std::span<const std::string> arguments,
                             const std::string& input);

// For ln and cp: the source of each file that they would create, by its name.
std::map<std::string, std::string> files_placed_by(const Invocation& command);

// `conda activate NAME` or `source activate NAME`.
bool is_activation(const Strings& argv);
// The directory of the environment that it names; empty if there is none.
std::string activated_environment(const Invocation& activation);

// As `uname -m` prints it.
std::string machine_name();

} // namespace gpurun
