#pragma once

#include "base/result.h"
#include "cache/decision_cache.h"

#include <functional>

namespace gpurun {

// The cache that the launcher beside this program reads.
DecisionCache own_cache(const Environment& environment);

// Decides afresh, hands the decisions to `deliver`, and only then stores them: a write that fails or hangs
// cannot lose them. Fails as inspect() does.
Result<> decide_and_remember(const Command& command, const std::function<void(const Decisions&)>& deliver);

} // namespace gpurun
