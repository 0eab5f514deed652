#pragma once

#include "base/environment.h"
#include "model/gpu.h"

#include <functional>

namespace gpurun {

// Has a daemon keep CUDA initialised during this process and for a while after it, starting the embedded one
// if that is worth it. Waits for nothing. `uses_cuda` may be slow, and is asked last.
void request_warm_start(const Snapshot& machine, const Environment& environment,
                        const std::function<bool()>& uses_cuda);

} // namespace gpurun
