#pragma once

#include "daemon/core/daemon.h"

namespace gpurun {

std::unique_ptr<Feature> start_isolation(Daemon& daemon);

} // namespace gpurun
