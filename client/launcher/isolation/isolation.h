#pragma once

#include "client/launcher/core/launch.h"

namespace gpurun {

// From here on, this process and all that it starts can open only the GPUs at `addresses`.
Result<> isolate_to(const Strings& addresses, const Command& command);

} // namespace gpurun
