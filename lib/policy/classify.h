#pragma once

#include "model/gpu.h"

namespace gpurun {

// What sysfs says about a PCI device's place in the machine.
struct Surroundings {
    bool has_board_info = false;     // amdgpu gives one only to cards.
    bool shares_amd_package = false; // Another function in its slot belongs to an AMD processor.
};

GpuKind classify(const Gpu& gpu, const Surroundings& surroundings);

// Puts the GPUs in index order and marks the default one.
Snapshot arrange(std::vector<Gpu> gpus);

} // namespace gpurun
