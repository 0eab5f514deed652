#pragma once

#include "base/result.h"
#include "model/evidence.h"

#include <sys/types.h>

namespace gpurun {

// What inspection would find if the program in one of the user's processes were launched again.
Result<Evidence> inspect_process(pid_t pid);

} // namespace gpurun
