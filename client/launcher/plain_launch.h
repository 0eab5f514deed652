#pragma once

#include "client/launcher/core/launch.h"

namespace gpurun {

// Decides, steers, takes a lease and execs. Returns only for a dry run or a failure.
Result<int> run_plain(const LaunchOptions& options, Command command);

} // namespace gpurun
