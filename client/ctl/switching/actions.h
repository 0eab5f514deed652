#pragma once

#include "switching/plan.h"

namespace gpurun {

// Needs root. Loading what is loaded, or unloading what is not, succeeds.
Result<> perform_switch_action(const SwitchAction& action, const Gpu& card);

} // namespace gpurun
