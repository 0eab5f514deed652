// How jobs enter and leave the scheduler.

#include "daemon/jobs/scheduler.h"

#include "jobs/lineage.h"
#include "scheduling/placement.h"

#include <algorithm>

namespace gpurun {
namespace {

// The keepers of running jobs try to reconnect ten times as often.
constexpr std::chrono::seconds time_to_report_back{1};
constexpr size_t most_cards_named = 256;

} // namespace

Result<> Scheduler::submit(const Client& client, JobRequest request) {
    if (client->on_close)
        return fail(Error{"one connection serves one job", EBUSY});
    if (request.demand.allowed.size() > most_cards_named || request.grant.slots.size() > most_cards_named)
        return fail(Error{formatted("a job can name at most {} GPUs", most_cards_named), E2BIG});
    request.gang.name.resize(std::min(request.gang.name.size(), longest_command_shown));
    request.command.resize(std::min(request.command.size(), longest_command_shown));
    request.demand.memory_bytes = round_up_to_mib(request.demand.memory_bytes);
    request.since = std::clamp<Ticket>(request.since, 1, current_ticket());

    if (request.grant.slots.empty()) {
        // The launcher may know of a card, or of its driver, before this daemon does.
        if (std::ranges::any_of(request.demand.allowed, [&](const std::string& name) {
                const Gpu* gpu = daemon_.inventory.snapshot().find(name);
                return !name.starts_with("MIG-") && (gpu == nullptr || !gpu->usable());
            }))
            daemon_.inventory.refresh();
        add(client->pid(), client, std::move(request));
    } else {
        resume(client, std::move(request));
    }
    request_round();
    return {};
}

Job& Scheduler::add(JobId id, const Client& client, JobRequest request) {
    while (id == 0 || jobs_.contains(id))
        id = next_spare_id(id);
    client->on_close = [this, id] {
        remove(id);
        request_round();
    };
    pipelines_stale_ = true;
    return jobs_[id] = {.id = id, .client = client, .request = std::move(request)};
}

// The job has its claims already, so what it says of itself only goes into the list and takes nothing.
void Scheduler::resume(const Client& client, JobRequest request) {
    std::vector<Leases::Grant> leases;
    std::vector<Client> cancellers;
    const auto known = jobs_.find(request.grant.id);
    if (known != jobs_.end() && known->second.client->uid() == client->uid() && known->second.has_cards()) {
        known->second.client->on_close = nullptr;
        leases = std::move(known->second.leases);
        cancellers = std::move(known->second.cancellers);
        jobs_.erase(known);
    } else {
        settled_ = Clock::now() + time_to_report_back;
    }
    const JobId id = request.grant.id;
    Job& job = add(id, client, std::move(request));
    job.state = job.request.lingering ? JobState::lingering : JobState::running;
    const auto parent = jobs_.find(job.request.grant.parent);
    const bool strangers =
        parent != jobs_.end() && client->uid() != 0 && parent->second.client->uid() != client->uid();
    job.parent = strangers ? 0 : job.request.grant.parent;
    job.leases = std::move(leases);
    job.cancellers = std::move(cancellers);
    if (!job.cancellers.empty())
        client->send({{"event", "cancelled"}});
}

// Goes by ancestry, which no change to the environment hides. False when it is too early to tell.
Result<bool> Scheduler::find_parent(Job& job) const {
    std::map<pid_t, JobId> roots;
    for (const auto& [id, other] : jobs_)
        if (other.has_cards())
            roots[other.client->pid()] = id;
    for (const pid_t ancestor : lineage_of(job.client->pid())) {
        if (const auto parent = roots.find(ancestor); parent != roots.end()) {
            job.parent = parent->second;
            return Clock::now() >= settled_;
        }
        if (is_keeper_left_behind(ancestor) && Clock::now() < job.arrived + time_to_report_back)
            return false; // It is about to report as its job's new root.
        if (ancestor != job.client->pid() && survey_.is_claimed_by(ancestor) && is_launcher(ancestor)) {
            if (Clock::now() < job.arrived + time_to_report_back)
                return false;
            return fail("cannot subdivide job {}, which another gpurund looks after", ancestor);
        }
    }
    return true;
}

void Scheduler::admit(Job& job) {
    const auto placed = find_parent(job);
    if (!placed)
        return refuse(job.id, placed.error());
    if (!*placed)
        return;
    if (const auto feasible = check(job); !feasible)
        return refuse(job.id, feasible.error());
    job.state = JobState::waiting;
    queues_[job.parent].add(job.id, job.client->uid(), job.request.since, job.request.demand);
}

Result<> Scheduler::check(const Job& job) const {
    if (job.parent == 0)
        return check_feasible(survey_.slots(), job.request.demand);
    if (const auto feasible = check_feasible(pool_of(job.parent), job.request.demand); !feasible)
        return fail("{} inside job {}", feasible.error().message, job.parent);
    return {};
}

void Scheduler::watch_place(const Client& client, JobId id) {
    if (const auto job = jobs_.find(id); job != jobs_.end() && job->second.client == client)
        job->second.wants_place = true;
}

Result<> Scheduler::cancel(const Client& client, JobId id) {
    const auto found = jobs_.find(id);
    if (found == jobs_.end())
        return fail(Error{formatted("there is no job {}; 'gpurunctl jobs' lists them", id), ESRCH});
    Job& job = found->second;
    if (client->uid() != 0 && client->uid() != job.client->uid())
        return fail(Error{formatted("job {} belongs to another user", id), EPERM});

    std::erase_if(job.cancellers, [&](const Client& other) { return other == client || !other->is_open(); });
    job.cancellers.push_back(client);
    if (job.has_cards()) {
        job.client->send({{"event", "cancelled"}});
    } else {
        refuse(id, {formatted("job {} was cancelled while it waited", id), ECANCELED});
        request_round();
    }
    return {};
}

void Scheduler::refuse(JobId id, const Error& error) {
    const Client client = jobs_.at(id).client;
    client->on_close = nullptr;
    client->refuse(error);
    remove(id);
}

void Scheduler::remove(JobId id) {
    const auto node = jobs_.extract(id);
    const Job& job = node.mapped();
    if (const auto queue = queues_.find(job.parent); queue != queues_.end()) {
        if (job.has_cards())
            queue->second.served(job.client->uid(), current_ticket());
        else
            queue->second.remove(id);
    }
    for (const Leases::Grant& lease : job.leases)
        daemon_.leases.end(lease.id);
    for (const Client& canceller : job.cancellers)
        canceller->send({{"cancelled", id}});
    if (auto nested = queues_.extract(id))
        for (const JobId orphan : nested.mapped().in_order())
            refuse(orphan, {formatted("job {}, which this one was part of, has ended", id), ECANCELED});
}

std::vector<const Job*> Scheduler::in_order() {
    std::vector<const Job*> order;
    for (const auto& [id, job] : jobs_)
        if (job.has_cards())
            order.push_back(&job);
    std::ranges::stable_sort(order, {}, [](const Job* job) { return job->request.grant.started; });
    for (auto& [parent, queue] : queues_)
        for (const JobId id : queue.in_order())
            order.push_back(&jobs_.at(id));
    return order;
}

} // namespace gpurun
