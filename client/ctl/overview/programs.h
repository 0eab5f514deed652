#pragma once

#include "holders/holders.h"

#include <set>

namespace gpurun {

// A running program that gpurun launched.
struct LaunchedProgram {
    pid_t pid = 0;
    uid_t uid = 0;
    std::string name;            // Empty if it is another user's.
    std::set<std::string> given; // Addresses.
    std::set<std::string> used;  // By it, or by a process that it started.
};

// Those with a lease, as the daemon lists them, and those among `holders` that were launched without one.
std::vector<LaunchedProgram> launched_programs(const Json& leases, std::span<const Holder> holders);

} // namespace gpurun
