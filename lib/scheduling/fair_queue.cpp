#include "scheduling/fair_queue.h"

#include "scheduling/placement.h"

#include <algorithm>

namespace gpurun {
namespace {

// Outside processes may never end, so no card is kept idle for a job that they stand in the way of.
bool frees_by_itself(const Slot& slot, const Demand& demand) {
    return slot.reserved() || has_room(slot, demand);
}

// The `needed` slots that are nearest to having room.
SlotIndexes nearest_to_free(std::span<const Slot> slots, Candidates candidates, const Demand& demand) {
    std::ranges::stable_sort(candidates.slots, std::greater{}, [&](size_t index) {
        const Slot& slot = slots[index];
        return std::tuple(has_room(slot, demand), !slot.reserved_whole, slot.available_bytes);
    });
    candidates.slots.resize(candidates.needed);
    return candidates.slots;
}

} // namespace

void FairQueue::add(JobId job, uid_t user, Ticket since, Demand demand) {
    waiters_.push_back({job, user, since, since, false, std::move(demand)});
}

void FairQueue::remove(JobId job) {
    std::erase_if(waiters_, [&](const Waiter& waiter) { return waiter.job == job; });
}

void FairQueue::expedite(JobId job) {
    if (const auto waiter = std::ranges::find(waiters_, job, &Waiter::job); waiter != waiters_.end()) {
        waiter->ticket = 0;
        waiter->ticket_fixed = true;
    }
}

void FairQueue::sort() {
    for (Waiter& waiter : waiters_)
        if (!waiter.ticket_fixed)
            waiter.ticket = std::max(waiter.since, last_served_[waiter.user]);
    const auto place = [](const Waiter& waiter) { return std::pair(waiter.ticket, waiter.since); };
    if (!std::ranges::is_sorted(waiters_, {}, place))
        std::ranges::stable_sort(waiters_, {}, place);
}

std::vector<JobId> FairQueue::in_order() {
    sort();
    std::vector<JobId> jobs(waiters_.size());
    std::ranges::transform(waiters_, jobs.begin(), &Waiter::job);
    return jobs;
}

FairQueue::Turn FairQueue::next(std::span<const Slot> slots, const std::set<JobId>& passed_over) {
    sort();
    Turn turn;
    std::vector<bool> kept(slots.size());
    const Demand* previous = nullptr;
    for (Waiter& waiter : waiters_) {
        // A long queue is mostly one demand many times over.
        if ((previous != nullptr && *previous == waiter.demand) || passed_over.contains(waiter.job))
            continue;
        previous = &waiter.demand;
        Candidates candidates = find_candidates(slots, waiter.demand);
        std::erase_if(candidates.slots,
                      [&](size_t index) { return !frees_by_itself(slots[index], waiter.demand); });
        if (!candidates.enough())
            continue;

        SlotIndexes free;
        for (const size_t index : candidates.slots)
            if (!kept[index] && has_room(slots[index], waiter.demand) &&
                slots[index].awaited_since.value_or(waiter.ticket) >= waiter.ticket)
                free.push_back(index);
        if (free.size() >= candidates.needed)
            return {.job = waiter.job, .slots = choose_slots(slots, free, candidates.needed)};

        for (const size_t index : candidates.slots)
            turn.awaited.emplace(index, waiter.ticket);
        for (const size_t index : nearest_to_free(slots, candidates, waiter.demand)) {
            // Room that has stood idle for this job must not be lost when its user is next served.
            waiter.ticket_fixed |=
                !kept[index] && !slots[index].reserved_whole && !slots[index].awaited_since;
            kept[index] = true;
        }
    }
    return turn;
}

} // namespace gpurun
