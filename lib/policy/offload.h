#pragma once

#include "base/environment.h"
#include "model/gpu.h"

namespace gpurun {

// The variables that send GLX, EGL and Vulkan to `gpu` when it is not the default.
std::vector<std::pair<std::string, std::string>> offload_variables(const Gpu& gpu);

// The offload variables in `environment`, as NAME=VALUE. They count as the user's choice.
Strings inherited_offload(const Environment& environment);
// The GPU that they lead to, or null.
const Gpu* inherited_gpu(const Snapshot& machine, const Environment& environment);
void remove_offload(Environment& environment);

} // namespace gpurun
