#pragma once

#include "base/result.h"

namespace gpurun {

// For udev: turns on runtime PM for every function of each card whose power gpurun manages.
Result<> allow_cards_to_sleep();

} // namespace gpurun
