#pragma once

#include "daemon/core/daemon.h"

namespace gpurun {

std::unique_ptr<Feature> start_jobs(Daemon& daemon);

} // namespace gpurun
