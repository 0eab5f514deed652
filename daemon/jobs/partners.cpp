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

bool in_one_gang(const Job& a, const Job& b) {
    return !a.request.gang.name.empty() && a.request.gang.name == b.request.gang.name &&
           a.client->uid() == b.client->uid();
}

bool lacks_ranks(const Job& member, const Jobs& jobs) {
    std::set<unsigned> ranks;
    for (const auto& [id, job] : jobs)
        if (job.state != JobState::arriving && in_one_gang(job, member))
            ranks.insert(job.request.gang.rank);
    return ranks.size() < member.request.gang.size;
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

bool of_one_rank(const Job& a, const Job& b) {
    return in_one_gang(a, b) && a.request.gang.rank == b.request.gang.rank;
}

bool are_partners(const Job& a, const Job& b) {
    if (a.id == b.id || a.parent != b.parent)
        return false;
    return (in_one_gang(a, b) && !of_one_rank(a, b)) || feeds(a, b) || feeds(b, a) ||
           std::ranges::contains(a.pipeline, b.id);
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
    return std::ranges::any_of(jobs, [&](const auto& entry) {
        const Job& other = entry.second;
        if (!other.has_cards() || other.parent != job.parent)
            return false;
        if (!job.request.gang.name.empty())
            return !in_one_gang(job, other) && now < other.arrived + time_for_ranks &&
                   lacks_ranks(other, jobs);
        return fills_pool && has_pipe(job) && has_pipe(other) && now < other.arrived + time_for_stages;
    });
}

} // namespace gpurun
