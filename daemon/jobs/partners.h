#pragma once

// Partners are jobs of which one cannot finish without the other: the stages of a pipeline, and the ranks of
// one mpirun that each reserve for themselves.

#include "daemon/jobs/job.h"

namespace gpurun {

// Sets each job's `pipeline`, from the pipes of all processes.
void trace_pipelines(Jobs& jobs);

bool of_one_rank(const Job& a, const Job& b);
bool are_partners(const Job& a, const Job& b);
bool has_partner_in(JobState state, const Job& job, const Jobs& jobs);

// Two groups that each had half of their cards would wait for each other, so a job that could bring that
// about holds back for a moment, until the earlier group is whole. `fills_pool`: no job like it would fit
// after it.
bool should_await_partners(const Job& job, const Jobs& jobs, bool fills_pool);

} // namespace gpurun
