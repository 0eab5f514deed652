#include "daemon/jobs/partners.h"

#include "holders/processes.h"
#include "jobs/lineage.h"

#include <algorithm>

namespace gpurun {
namespace {

// By then the partners of a job will have arrived.
constexpr std::chrono::seconds time_for_ranks{2};
constexpr std::chrono::milliseconds time_for_stages{50};

bool feeds(const Job& writer, const Job& reader) {
    return writer.request.pipes.output != 0 && writer.request.pipes.output == reader.request.pipes.input;
}

bool has_pipe(const Job& job) {
    return job.request.pipes.input != 0 || job.request.pipes.output != 0;
}

} // namespace

void trace_pipelines(Jobs& jobs) {
    std::multimap<uint64_t, Job*> readers;
    std::vector<PipeEnds> processes;
    for (auto& [id, job] : jobs) {
        job.pipeline.clear();
        if (job.request.pipes.input != 0)
            readers.emplace(job.request.pipes.input, &job);
        processes.push_back(job.request.pipes); // Those of another user may be closed to us in /proc.
    }
    if (readers.empty())
        return;
    for (const pid_t pid : all_processes())
        processes.push_back(pipe_ends_of(pid));

    for (auto& [id, writer] : jobs)
        for (const uint64_t pipe : pipes_downstream(writer.request.pipes.output, processes))
            for (auto reader = readers.lower_bound(pipe); reader != readers.upper_bound(pipe); ++reader) {
                writer.pipeline.push_back(reader->second->id);
                reader->second->pipeline.push_back(id);
            }
}

bool are_partners(const Job& a, const Job& b) {
    if (a.id == b.id || a.parent != b.parent)
        return false;
    const bool one_gang =
        !a.request.gang.empty() && a.request.gang == b.request.gang && a.client->uid() == b.client->uid();
    return one_gang || feeds(a, b) || feeds(b, a) || std::ranges::count(a.pipeline, b.id) > 0;
}

bool has_partner_in(JobState state, const Job& job, const Jobs& jobs) {
    return std::ranges::any_of(jobs, [&](const auto& other) {
        return other.second.state == state && are_partners(job, other.second);
    });
}

bool should_await_partners(const Job& job, const Jobs& jobs, bool fills_pool) {
    const auto now = Clock::now();
    if (job.expedited || !job.request.may_wait)
        return false;
    if (job.request.gang_size > 1 && now < job.arrived + time_for_ranks)
        return 1 + std::ranges::count_if(jobs,
                                         [&](const auto& other) {
                                             return other.second.state != JobState::arriving &&
                                                    are_partners(job, other.second);
                                         }) <
               job.request.gang_size;
    return fills_pool && has_pipe(job) && std::ranges::any_of(jobs, [&](const auto& entry) {
               const Job& other = entry.second;
               return other.has_cards() && other.parent == job.parent && has_pipe(other) &&
                      now < other.arrived + time_for_stages;
           });
}

} // namespace gpurun
