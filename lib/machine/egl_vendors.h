#pragma once

#include "base/environment.h"

namespace gpurun {

// The manifests that glvnd would load, in its order.
Strings egl_vendors(const Environment& environment);

} // namespace gpurun
