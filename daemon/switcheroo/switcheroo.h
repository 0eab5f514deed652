#pragma once

#include "daemon/core/daemon.h"

namespace gpurun {

std::unique_ptr<Feature> start_switcheroo(Daemon& daemon);

} // namespace gpurun
