#pragma once

#include "jobs/protocol.h"
#include "wire/channel.h"

namespace gpurun {

struct JobList {
    std::optional<Channel> daemon;
    // The daemon's jobs, then those that only the cards' locks tell of: other users' under their own daemons.
    std::vector<JobSummary> jobs;
};

Result<JobList> list_jobs();

} // namespace gpurun
