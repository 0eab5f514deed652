#include "client/ctl/jobs/job_list.h"

#include "claims/card_lock.h"
#include "holders/processes.h"
#include "jobs/connect.h"
#include "machine/discover.h"

#include <algorithm>

namespace gpurun {
namespace {

Result<std::vector<JobSummary>> ask_for_jobs(const Channel& daemon) {
    std::ignore = daemon.send({{"call", "jobs"}}); // A refused connection says why in its answer.
    const auto answer = daemon.receive(Clock::now() + std::chrono::seconds(30));
    if (!answer && answer.error().code == ECONNRESET) // An embedded daemon leaves when it has none.
        return {};
    if (!answer)
        return fail(answer.error());
    return decode<std::vector<JobSummary>>(answer->body.value("jobs", Json::array()));
}

std::map<JobId, JobSummary> jobs_from_claims() {
    std::map<JobId, JobSummary> jobs;
    for (const Gpu& gpu : discover_gpus().gpus)
        for (const Claim& claim : claims_on(gpu)) {
            JobSummary& job = jobs[claim.job];
            const auto launcher = read_process_status(static_cast<pid_t>(claim.job));
            job.id = claim.job;
            job.uid = launcher ? launcher->uid : unknown_user;
            job.state = "running";
            job.memory_bytes = claim.memory_bytes;
            job.seconds = -1;
            job.gpus.push_back(gpu.address);
            ++job.count;
        }
    return jobs;
}

} // namespace

Result<JobList> list_jobs() {
    JobList list;
    if (auto daemon = connect_to_job_daemon(Environment::current())) {
        auto jobs = ask_for_jobs(*daemon);
        if (!jobs)
            return fail(jobs.error());
        list = {std::move(*daemon), std::move(*jobs)};
    }
    for (auto& [id, job] : jobs_from_claims())
        if (!std::ranges::contains(list.jobs, id, &JobSummary::id))
            list.jobs.push_back(std::move(job));
    std::stable_partition(list.jobs.begin(), list.jobs.end(),
                          [](const JobSummary& job) { return job.state != "waiting"; });
    return list;
}

} // namespace gpurun
