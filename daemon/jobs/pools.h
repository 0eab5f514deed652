#pragma once

#include "daemon/jobs/job.h"

namespace gpurun {

// The slots as the jobs nested in `parent` see them: its own, with nothing counted but each other.
// The rest stay in the list, withheld, so that positions mean the same.
std::vector<Slot> slots_within(const Job& parent, const Jobs& jobs, std::span<const Slot> machine);

// Sets each job's `pipeline`, from the pipes of all processes.
void trace_pipelines(Jobs& jobs);

bool has_running_partner(const Job& job, const Jobs& jobs);

// A waiting job that can only start once its own pipeline has ended, which it cannot without that job.
// `pool` are the slots of the jobs nested in `parent`, or the machine's.
const Job* find_deadlock(const Jobs& jobs, JobId parent, std::vector<Slot> pool);

} // namespace gpurun
