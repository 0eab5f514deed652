#pragma once

#include "model/gpu.h"

namespace gpurun {

// Reads only the sysfs files that never wake a card.
Snapshot discover_gpus();

PowerReading read_power(const std::string& sysfs_path);

// The sysfs paths of the other functions in a PCI device's slot, such as its HDMI sound.
Strings sibling_functions(const Gpu& gpu);

} // namespace gpurun
