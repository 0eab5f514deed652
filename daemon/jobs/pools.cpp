#include "daemon/jobs/pools.h"

#include "daemon/jobs/partners.h"
#include "scheduling/placement.h"

#include <algorithm>

namespace gpurun {
namespace {

bool holds(const Job& job, const Slot& slot) {
    return std::ranges::any_of(job.request.grant.slots, [&](const GrantedSlot& granted) {
        return granted.address == slot.address && granted.instance == slot.instance;
    });
}

void vacate(Slot& slot) {
    slot.reserved_whole = slot.has_outsider = false;
    slot.sharers = 0;
    slot.available_bytes = slot.total_bytes;
    slot.awaited_since.reset();
}

void occupy(std::span<Slot> slots, const Job& job) {
    for (Slot& slot : slots)
        if (holds(job, slot))
            reserve(slot, job.request.demand.memory_bytes);
}

} // namespace

std::vector<Slot> slots_within(const Job& parent, const Jobs& jobs, std::span<const Slot> machine) {
    std::vector<Slot> slots(machine.begin(), machine.end());
    for (Slot& slot : slots) {
        slot.withheld = !holds(parent, slot);
        if (parent.request.grant.memory_bytes > 0)
            slot.total_bytes = parent.request.grant.memory_bytes;
        vacate(slot);
    }
    for (const auto& [id, job] : jobs)
        if (job.parent == parent.id)
            occupy(slots, job);
    return slots;
}

bool fits(std::span<const Slot> slots, const Demand& demand) {
    Candidates candidates = find_candidates(slots, demand);
    std::erase_if(candidates.slots, [&](size_t index) { return !has_room(slots[index], demand); });
    return candidates.enough();
}

const Job* find_deadlock(const Jobs& jobs, JobId parent, std::vector<Slot> pool) {
    // Every job ends in time, except one that may be waiting for a partner that has not started.
    std::ranges::for_each(pool, vacate);
    std::vector<const Job*> blocked;
    // A rank's further jobs are not what the other ranks wait for.
    const auto is_further = [&](const Job& job) {
        return std::ranges::any_of(blocked, [&](const Job* other) { return of_one_rank(job, *other); });
    };
    for (const auto& [id, job] : jobs) {
        if (job.parent == parent && job.state == JobState::running &&
            has_partner_in(JobState::waiting, job, jobs) && !is_further(job)) {
            occupy(pool, job);
            blocked.push_back(&job);
        }
    }

    const Job* stuck = nullptr;
    for (const auto& [id, job] : jobs) {
        if (job.parent != parent || job.state != JobState::waiting || is_further(job) ||
            !has_partner_in(JobState::running, job, jobs))
            continue;
        if (fits(pool, job.request.demand))
            return nullptr;
        stuck = &job;
    }
    return stuck;
}

} // namespace gpurun
