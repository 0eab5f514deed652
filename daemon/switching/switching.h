#pragma once

#include "daemon/core/daemon.h"

namespace gpurun {

std::unique_ptr<Feature> start_switching(Daemon& daemon);

} // namespace gpurun
