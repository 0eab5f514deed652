#pragma once

#include "model/gpu.h"

namespace gpurun {

// Why a hybrid machine's discrete card cannot sleep, whatever runs on it, as a sentence without its capital
// and full stop. Empty for a card that can, and for any other GPU. `held_by_daemon` is as for
// sleep_obstacles(). Wakes no card.
std::string why_it_cannot_sleep(const Gpu& gpu, const Snapshot& machine, bool held_by_daemon = false);

} // namespace gpurun
