#pragma once

#include "base/text.h"

namespace gpurun {

// Keeps this process to the CPUs that are near any of the devices, given by their sysfs directories.
// It gains none, and keeps all that it has if none of them is near.
void bind_near(const Strings& devices);

} // namespace gpurun
