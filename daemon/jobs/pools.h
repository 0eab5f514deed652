#pragma once

#include "daemon/jobs/job.h"

namespace gpurun {

// The slots as the jobs nested in `parent` see them: its own, with nothing counted but each other.
// The rest stay in the list, withheld, so that positions mean the same.
std::vector<Slot> slots_within(const Job& parent, const Jobs& jobs, std::span<const Slot> machine);

bool fits(std::span<const Slot> slots, const Demand& demand);

// A waiting job that can only start once its partners have ended, which they cannot without it.
// `pool` are the slots of the jobs nested in `parent`, or the machine's.
const Job* find_deadlock(const Jobs& jobs, JobId parent, std::vector<Slot> pool);

} // namespace gpurun
