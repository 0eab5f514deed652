#pragma once

#include "daemon/core/daemon.h"

namespace gpurun {

std::unique_ptr<Feature> start_wakes(Daemon& daemon);

} // namespace gpurun
