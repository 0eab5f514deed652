#pragma once

namespace gpurun {

// Whether the machine has a battery of its own and no other supply is online.
bool on_battery();

} // namespace gpurun
