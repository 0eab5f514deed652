#pragma once

#include "client/launcher/core/launch.h"

namespace gpurun {

// A launch with a reservation or ranks. Gives the exit status.
Result<int> run_job(const LaunchOptions& options, Command command);

// Sets the compute masks for launch.gpu, and may move an automatic launch to an unreserved card.
// A nested gpurun undoes what this sets.
Result<> steer_compute(const LaunchOptions& options, Launch& launch);

// Under srun or mpirun, gives the rank its card and translates the rank variables.
Result<> join_cluster_job(const LaunchOptions& options, Launch& launch);

} // namespace gpurun
