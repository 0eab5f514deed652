#pragma once

#include "client/ctl/cli/output.h"
#include "model/gpu.h"

namespace gpurun {

// {"host": ..., "gpus": [...]}
Json machine_json(const Snapshot& machine);
void print_gpus(const Snapshot& machine);

} // namespace gpurun
