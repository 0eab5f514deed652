#pragma once

#include "daemon/core/daemon.h"

namespace gpurun {

std::unique_ptr<Feature> start_manager(Daemon& daemon);

} // namespace gpurun
