#pragma once

#include "model/gpu.h"

namespace gpurun {

// One element of switcheroo-control's GPUs property.
struct SwitcherooGpu {
    std::string name;
    Strings environment; // name, value, name, value...
    bool is_default = false;
    bool discrete = false;
};

// As in switcheroo-control, a GPU is a render node, and udev's properties name it. `machine` adds what udev
// does not know: which is discrete, which is the default, and which is the best.
std::vector<SwitcherooGpu> list_switcheroo_gpus(const Snapshot& machine);

} // namespace gpurun
