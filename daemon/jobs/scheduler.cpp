#include "daemon/jobs/scheduler.h"

#include "daemon/jobs/partners.h"
#include "daemon/jobs/pools.h"
#include "holders/processes.h"
#include "scheduling/placement.h"

#include <algorithm>

namespace gpurun {
namespace {

// How soon a card is noticed that an outside process or another daemon's job has left.
constexpr std::chrono::milliseconds poll_interval{200};
constexpr std::chrono::milliseconds partner_interval{10};

// Refusing a job removes it, so a loop that may do so goes over ids.
template <typename Predicate>
std::vector<JobId> ids_where(const Jobs& jobs, Predicate predicate) {
    std::vector<JobId> ids;
    for (const auto& [id, job] : jobs)
        if (predicate(job))
            ids.push_back(id);
    return ids;
}

bool is_waiting(const Job& job) {
    return job.state == JobState::waiting;
}

// After Ctrl-Z, cards that it got or that were kept for it would stand idle.
bool is_stopped(const Job& job) {
    const auto launcher = read_process_status(job.client->pid());
    return launcher && launcher->stopped;
}

} // namespace

void Scheduler::request_round() {
    round_wanted_ = survey_.busy();
    if (round_wanted_)
        return;
    next_round_.reset();
    const auto began = Clock::now();
    // What takes time in proportion to the queue is kept out of the rounds that hand a card on.
    const bool thorough = std::exchange(poll_due_, false) || !to_measure_.empty();

    bool needed = false;
    Survey::Wishes wishes{.even_asleep = std::exchange(to_measure_, {})};
    for (const auto& [id, job] : jobs_) {
        needed |= job.state != JobState::running;
        wishes.memory |= !job.has_cards() && job.request.demand.memory_bytes > 0;
        if (job.has_cards())
            wishes.roots[id] = job.client->pid();
        if (job.state == JobState::lingering && thorough)
            for (const GrantedSlot& slot : job.request.grant.slots)
                wishes.even_reserved.insert(slot.address);
    }
    if (needed)
        survey_.take(std::move(wishes), [this, began, thorough] { finish_round(began, thorough); });
    else
        survey_.announce({});
}

void Scheduler::finish_round(Clock::time_point began, bool thorough) {
    const auto has_arrived = [&](const Job& job) {
        return job.state == JobState::arriving && job.arrived <= began;
    };
    for (const JobId id : ids_where(jobs_, has_arrived))
        admit(jobs_.at(id));
    if (thorough) {
        refuse_the_hopeless();
        find_stopped_waiters();
        expire_stragglers();
    }
    for (auto& [id, job] : jobs_) {
        job.held_back = false;
        if (job.state == JobState::running)
            expedite_partners(job);
    }
    bool conclusive = true;
    for (auto& [parent, queue] : queues_)
        conclusive &= start_jobs_in(parent, queue);
    if (conclusive)
        report_places(thorough);

    if (!conclusive || round_wanted_)
        next_round_ = daemon_.loop.after({}, [this] { request_round(); });
    if (!poll_)
        poll_ = daemon_.loop.after(poll_interval, [this] {
            poll_.reset();
            poll_due_ = true;
            request_round();
        });
}

std::vector<Slot> Scheduler::pool_of(JobId parent) const {
    return parent == 0 ? survey_.slots() : slots_within(jobs_.at(parent), jobs_, survey_.slots());
}

// False when that takes another look at the cards.
bool Scheduler::start_jobs_in(JobId parent, FairQueue& queue) {
    for (std::set<JobId> passed_over = stopped_;;) {
        const std::vector<Slot> pool = pool_of(parent);
        const FairQueue::Turn turn = queue.next(pool, passed_over);
        if (!turn.job && parent == 0)
            survey_.announce(turn.awaited);
        if (!turn.job)
            return true;

        Job& job = jobs_.at(*turn.job);
        if (must_hold_back(job, pool, turn.slots)) {
            passed_over.insert(job.id);
            continue;
        }
        for (const size_t index : turn.slots)
            if (job.request.demand.memory_bytes > 0 && pool[index].total_bytes == 0)
                to_measure_.insert(pool[index].address);
        if (!to_measure_.empty())
            return false;

        const auto started = start(job, turn.slots);
        if (started) {
            queue.remove(job.id);
            expedite_partners(job);
            queue.served(job.client->uid(), current_ticket());
        } else if (started.error().code == EAGAIN) {
            return false;
        } else {
            refuse(job.id, started.error());
        }
    }
}

bool Scheduler::must_hold_back(Job& job, std::vector<Slot> pool, const SlotIndexes& chosen) {
    if (is_stopped(job))
        return true;
    for (const size_t index : chosen)
        reserve(pool[index], job.request.demand.memory_bytes);
    if (!should_await_partners(job, jobs_, !fits(pool, job.request.demand)))
        return false;
    job.held_back = true;
    next_round_ = daemon_.loop.after(partner_interval, [this] { request_round(); });
    return true;
}

void Scheduler::expedite_partners(const Job& running) {
    for (auto& [id, job] : jobs_) {
        if (is_waiting(job) && !job.expedited && are_partners(job, running)) {
            job.expedited = true;
            queues_.at(job.parent).expedite(id);
        }
    }
}

Result<> Scheduler::start(Job& job, const SlotIndexes& chosen) {
    Grant grant{.id = job.id,
                .parent = job.parent,
                .started = current_ticket(),
                .memory_bytes = job.request.demand.memory_bytes,
                .irregular = survey_.irregular_cards()};
    for (const size_t index : chosen) {
        const Slot& slot = survey_.slots()[index];
        grant.slots.push_back({slot.address, slot.instance, slot.uuid});
    }
    if (job.parent == 0) {
        const auto claims = survey_.claim(job.id, chosen, grant.memory_bytes);
        if (!claims)
            return fail(claims.error());
        for (const UniqueFd& claim : *claims)
            job.client->send({{"event", "claim"}}, claim.get());
    } else if (grant.memory_bytes == 0) {
        grant.memory_bytes = jobs_.at(job.parent).request.grant.memory_bytes;
    }
    job.client->send(tagged("event", "granted", grant));
    job.request.grant = std::move(grant);
    job.state = JobState::running;
    if (job.parent == 0)
        prepare_cards(job);
    return {};
}

// While the program is starting.
void Scheduler::prepare_cards(Job& job) {
    const std::string program = job.request.command.substr(0, job.request.command.find(' '));
    bool uses_cuda = false;
    for (const GrantedSlot& slot : job.request.grant.slots) {
        const Gpu* gpu = daemon_.inventory.snapshot().find(slot.address);
        uses_cuda |= gpu != nullptr && gpu->uses_nvidia_driver();
        if (gpu == nullptr || daemon_.embedded())
            continue;
        if (auto lease = daemon_.leases.acquire(*gpu, job.client->uid(), job.client->pid(), program))
            job.leases.push_back(std::move(*lease));
    }
    if (uses_cuda)
        warmth_.keep_for(job.client->pid());
}

void Scheduler::report_places(bool thorough) {
    const auto outsiders_of = [&](const Job& job) {
        return describe_outsiders(pool_of(job.parent), job.request.demand);
    };
    const auto is_new = [](const Job& job) { return is_waiting(job) && !job.ahead && !job.held_back; };
    for (const JobId id :
         ids_where(jobs_, [&](const Job& job) { return is_new(job) && !job.request.may_wait; }))
        refuse(id,
               {"the GPUs are busy ('gpurunctl jobs' lists the jobs)" + outsiders_of(jobs_.at(id)), EBUSY});
    if (!thorough && ids_where(jobs_, is_new).empty())
        return;
    for (auto& [parent, queue] : queues_) {
        size_t ahead = 0;
        for (const JobId id : queue.in_order()) {
            Job& job = jobs_.at(id);
            if (is_new(job) || (thorough && job.wants_place && job.ahead != ahead)) {
                job.client->send(
                    {{"event", "waiting"}, {"id", id}, {"ahead", ahead}, {"outsiders", outsiders_of(job)}});
                job.ahead = ahead;
                job.wants_place = false;
            }
            ++ahead;
        }
    }
}

void Scheduler::refuse_the_hopeless() {
    const std::vector<JobId> waiting = ids_where(jobs_, is_waiting);
    if (waiting.empty())
        return;
    if (std::exchange(pipelines_stale_, false))
        trace_pipelines(jobs_);
    for (const JobId id : waiting)
        if (const auto feasible = check(jobs_.at(id)); !feasible) // A card may have failed since.
            refuse(id, feasible.error());
    for (const auto& [parent, queue] : queues_)
        if (const Job* stuck = find_deadlock(jobs_, parent, pool_of(parent)))
            refuse(stuck->id,
                   {!stuck->request.gang.name.empty()
                        ? "the ranks need more of the GPUs at once than they can have; start fewer, or give "
                          "each less"
                        : "this pipeline needs more GPUs at once than it can have, and would wait for ever; "
                          "share a card with --mem, or run the commands one after the other",
                    EDEADLK});
}

// Only those near the head of a queue have cards kept for them.
void Scheduler::find_stopped_waiters() {
    constexpr size_t head_length = 16;
    const size_t earlier = std::exchange(stopped_, {}).size();
    for (auto& [parent, queue] : queues_) {
        std::vector<JobId> head = queue.in_order();
        head.resize(std::min(head.size(), head_length + earlier));
        for (const JobId id : head)
            if (is_stopped(jobs_.at(id)))
                stopped_.insert(id);
    }
}

void Scheduler::expire_stragglers() {
    const auto now = Clock::now();
    for (const JobId id : ids_where(jobs_, [](const Job& job) { return job.state == JobState::lingering; })) {
        Job& job = jobs_.at(id);
        const auto is_nested = [&](const Job& other) { return other.parent == id; };
        const auto is_used = [&](const GrantedSlot& slot) {
            return survey_.is_used_below(job.client->pid(), slot.address);
        };
        if (!ids_where(jobs_, is_nested).empty() || std::ranges::any_of(job.request.grant.slots, is_used))
            job.last_used = now;
        else if (now - job.last_used >= daemon_.settings.jobs.straggler_grace)
            job.client->send({{"event", "expired"}});
    }
}

} // namespace gpurun
