#pragma once

#include "daemon/core/daemon.h"
#include "jobs/protocol.h"

namespace gpurun {

enum class JobState {
    arriving, // Not yet compared with the cards.
    waiting,
    running,
    lingering,
};

struct Job {
    JobId id = 0;
    Client client; // Its process is the one that all of the job's descend from.
    JobRequest request;
    JobState state = JobState::arriving;
    JobId parent = 0;
    Clock::time_point arrived = Clock::now();
    Clock::time_point last_used = arrived; // By its stragglers.
    std::optional<size_t> ahead;           // As last told.
    bool wants_place = false;              // Asked for anew each time, so a stopped launcher is not flooded.
    std::vector<JobId> pipeline;           // The jobs that it feeds or is fed by.
    bool expedited = false;                // A partner of it has started.
    bool held_back = false;                // In this round it could have started, so it is not told to wait.
    std::vector<Leases::Grant> leases;
    std::vector<Client> cancellers; // They are answered when it has ended.

    bool has_cards() const { return state >= JobState::running; }
};

using Jobs = std::map<JobId, Job>;

} // namespace gpurun
