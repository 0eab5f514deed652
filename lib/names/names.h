#pragma once

#include "model/gpu.h"

namespace gpurun {

// Gives a name to every GPU that has none yet. Wakes no card.
void name_gpus(Snapshot& machine);

// discover_gpus(), with NVIDIA's identities and all names.
Snapshot describe_machine();

} // namespace gpurun
