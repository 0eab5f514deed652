#pragma once

#include "bus/event_loop.h"

namespace gpurun {

// Runs the loop with systemd's watchdog armed only while there is work: sd_event_set_watchdog() would wake an
// idle daemon for ever.
int run_under_watchdog(const EventLoop& loop);

} // namespace gpurun
