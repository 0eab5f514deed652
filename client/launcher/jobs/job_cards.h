#pragma once

#include "client/launcher/core/launch.h"
#include "client/launcher/jobs/compute_cards.h"
#include "client/launcher/jobs/reservation.h"
#include "ranks/engines.h"

namespace gpurun {

// The cards that a job runs on, and what holds them.
struct JobCards {
    Snapshot machine;
    ComputeStack stack = ComputeStack::cuda;
    ComputeDevices devices;                   // None for ranks on a machine without cards.
    bool as_inherited = false;                // The masks show just these already.
    std::unique_ptr<Reservation> reservation; // Null unless a daemon granted them.
};

// Waits for them, if it must.
Result<JobCards> obtain_cards(const LaunchOptions& options, const Command& command,
                              const std::optional<EngineRank>& engine);

} // namespace gpurun
