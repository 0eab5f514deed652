#pragma once

#include "model/command.h"
#include "model/decision.h"

namespace gpurun {

// The remembered decision or, failing that, a gpurunctl worker's. Needs only libc. It cannot fail: when
// nothing can be found out, the decision leaves the program alone and its reason says why.
Decision decide_for_launch(const Command& command);

} // namespace gpurun
