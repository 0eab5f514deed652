#pragma once

#include "diagnosis/monitor.h"

namespace gpurun {

// Draws each GPU's state, timeline and programs, then as many of the last `events` as fit. It leaves the
// terminal's modes as they were, so there is nothing to restore however the program ends.
void draw_watch_screen(const Monitor& monitor, const std::deque<std::string>& events);

} // namespace gpurun
