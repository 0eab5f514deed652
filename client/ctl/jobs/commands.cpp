#include "client/ctl/jobs/commands.h"

#include "base/report.h"
#include "client/ctl/cli/output.h"
#include "client/ctl/jobs/job_list.h"
#include "machine/discover.h"
#include "units/units.h"

#include <pwd.h>

#include <algorithm>

namespace gpurun {
namespace {

std::string owner_name(uid_t uid) {
    if (const passwd* user = getpwuid(uid))
        return user->pw_name;
    return uid == unknown_user ? "-" : std::to_string(uid);
}

std::string gpus_text(const JobSummary& job, const Snapshot& machine) {
    if (job.gpus.empty())
        return job.count == 0 ? "wants all" : formatted("wants {}", job.count);
    Strings indexes;
    for (const std::string& address : job.gpus) {
        const Gpu* gpu = machine.find(address);
        indexes.push_back(gpu != nullptr ? std::to_string(gpu->index) : address);
    }
    return join(indexes, ",");
}

Result<int> show_jobs(Format format) {
    const auto list = list_jobs();
    if (!list)
        return fail(list.error());
    if (format == Format::json) {
        print_json({{"jobs", list->jobs}});
        return 0;
    }
    if (list->jobs.empty()) {
        print_line("No jobs.");
        return 0;
    }
    const Snapshot machine = discover_gpus();
    Table table({"JOB", "USER", "STATE", "GPUS", "MEMORY", "TIME", "COMMAND"});
    for (const JobSummary& job : list->jobs)
        table.add({std::to_string(job.id),
                   owner_name(job.uid),
                   {job.parent == 0 ? job.state : formatted("{} in {}", job.state, job.parent),
                    job.state == "running" ? Style::good : Style::warning},
                   gpus_text(job, machine),
                   job.memory_bytes == 0 ? "whole" : format_size(job.memory_bytes),
                   job.seconds < 0 ? "-" : format_duration(std::chrono::seconds(job.seconds)),
                   job.command.empty() ? "-" : job.command});
    table.print();
    return 0;
}

// Returns when the job has ended.
Result<> cancel_job(JobId id, const JobList& list) {
    const auto job = std::ranges::find(list.jobs, id, &JobSummary::id);
    if (job == list.jobs.end())
        return fail("there is no job {}; 'gpurunctl jobs' lists them", id);
    if (job->uid != geteuid() && geteuid() != 0)
        return fail("job {} belongs to another user", id);
    if (!list.daemon || job->seconds < 0)
        return fail(
            "job {} is not in the care of this gpurund; end its processes, which 'gpurunctl why' and ps show",
            id);
    std::ignore = list.daemon->send({{"call", "cancel"}, {"id", id}});
    const auto answer = list.daemon->receive(Clock::now() + std::chrono::minutes(1));
    if (answer || answer.error().code == ESRCH) // It has ended since it was listed.
        return {};
    if (answer.error().code == ETIMEDOUT)
        return fail("job {} was killed, but some of its processes have not ended yet", id);
    return fail(answer.error());
}

Result<int> cancel_jobs(const Strings& words, bool all, Format format) {
    if (words.empty() != all) {
        report("give the numbers of the jobs to cancel, or --all; 'gpurunctl jobs' lists them");
        return exit_bad_usage;
    }
    std::vector<JobId> ids;
    for (const std::string& word : words) {
        const auto id = parse_integer<JobId>(trim(word));
        if (!id) {
            report("'{}' is not a job's number; 'gpurunctl jobs' lists them", word);
            return exit_bad_usage;
        }
        ids.push_back(*id);
    }
    const auto list = list_jobs();
    if (!list)
        return fail(list.error());
    for (const JobSummary& job : list->jobs)
        if (all && job.uid == geteuid())
            ids.push_back(job.id);
    // Waiting jobs go first, or they would start on the cards of the others.
    std::ranges::stable_sort(ids, std::greater{},
                             [&](JobId id) { return std::ranges::find(list->jobs, id, &JobSummary::id); });

    std::vector<JobId> cancelled;
    for (const JobId id : ids) {
        if (const auto ended = cancel_job(id, *list))
            cancelled.push_back(id);
        else
            report_line(ended.error().message);
    }
    if (format == Format::json)
        print_json({{"cancelled", cancelled}});
    return cancelled.size() == ids.size() ? 0 : exit_failed;
}

} // namespace

void add_jobs_commands(CommandLine& gpurunctl) {
    gpurunctl.subcommand("jobs", "List the jobs that have GPUs or wait for them").action(show_jobs);

    struct Options {
        Strings jobs;
        bool all = false;
    };
    CommandLine cancel = gpurunctl.subcommand("cancel", "End your own running or waiting jobs");
    auto& options = cancel.make_options<Options>();
    cancel.arguments("JOB", options.jobs, "A number from 'gpurunctl jobs'");
    cancel.flag("--all", options.all, "Cancel all of your jobs");
    cancel.action([&options](Format format) { return cancel_jobs(options.jobs, options.all, format); });
}

} // namespace gpurun
