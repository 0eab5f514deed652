#pragma once

#include "base/result.h"
#include "model/command.h"

namespace gpurun {

inline constexpr int exit_own_failure = 125;
inline constexpr int exit_not_executable = 126;
inline constexpr int exit_not_found = 127;

// The file that execvp would run. Asked first, so that a mistyped command wakes no card and joins no queue.
Result<std::string> find_executable(const Command& command);

// Reports why a command cannot be run, and gives 126 or 127.
int report_exec_failure(const Error& error);

// Returns only on failure, as report_exec_failure().
int exec_command(const Command& command);

} // namespace gpurun
