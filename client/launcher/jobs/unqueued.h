#pragma once

#include "client/launcher/jobs/compute_cards.h"
#include "scheduling/slot.h"

// Choosing cards from their locks alone: for a dry run, and where Slurm does the queueing.

namespace gpurun {

// The best of the `candidates` for the demand, free ones first. There must be enough of them.
ComputeDevices preview_choice(const Snapshot& machine, const ComputeDevices& candidates,
                              const Demand& demand);

// Claims free ones, or fails at once. The claims pass to the programs that this process starts.
Result<ComputeDevices> claim_at_once(const Snapshot& machine, const ComputeDevices& candidates,
                                     const Demand& demand);

} // namespace gpurun
