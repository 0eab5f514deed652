#pragma once

#include "supervisor/supervisor.h"

#include <sys/types.h>

namespace gpurun {

// What the launcher sends the keeper for each signal that it receives. The answer is one JobOutcome.
struct SignalNotice {
    int number; // 0 for one that the keeper itself sent.
    bool from_terminal;
    pid_t group; // Its members have the signal already; 0 if it was sent to the launcher alone.
};

// Follows the `ranks`, children of this subreaper, until they and all their descendants have gone.
// SIGCHLD and SIGTERM must be blocked.
void keep_job(std::vector<pid_t> ranks, int launcher_socket, Tenancy* tenancy);

} // namespace gpurun
