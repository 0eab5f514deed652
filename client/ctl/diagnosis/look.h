#pragma once

#include "diagnosis/activity.h"
#include "diagnosis/system_reader.h"

namespace gpurun {

// What goes on now: this user's own view of /proc, completed by the daemon's. Wakes no card.
Activity look_at_activity(const Snapshot& machine);

// The same with the busy holders marked, which may take a moment; on a recorded machine, what went on then.
Activity observe_activity(SystemReader& system, const Snapshot& machine);

} // namespace gpurun
