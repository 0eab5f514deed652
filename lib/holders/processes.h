#pragma once

#include "base/text.h"

#include <sys/types.h>

namespace gpurun {

struct ProcessStatus {
    pid_t pid = 0; // Of the process, also when a thread was asked for.
    pid_t parent = 0;
    pid_t group = 0;
    uid_t uid = 0;
    std::string name;
    bool stopped = false;
};

// The name of the process that adopts all that a job starts.
inline constexpr const char* keeper_name = "gpu-job-keeper";

// Nothing when it has ended, or /proc hides it.
std::optional<ProcessStatus> read_process_status(pid_t pid);

std::vector<pid_t> all_processes();

} // namespace gpurun
