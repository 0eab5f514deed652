#pragma once

#include "scheduling/slot.h"

#include <sys/types.h>

#include <map>
#include <set>

namespace gpurun {

// Who goes next. Users take turns, the one served longest ago first, and each user's jobs go in order.
// A job that cannot start keeps the cards it waits for from those behind it, so a large one is not starved.
class FairQueue {
public:
    struct Turn {
        std::optional<JobId> job; // Can start now.
        SlotIndexes slots;
        // When no job can start: for each slot waited for, the earliest ticket.
        std::map<size_t, Ticket> awaited;
    };

    void add(JobId job, uid_t user, Ticket since, Demand demand);
    void remove(JobId job);
    bool empty() const { return waiters_.empty(); }

    // One of the user's jobs has started or ended, which sends the user to the back.
    void served(uid_t user, Ticket now) { last_served_[user] = now; }
    // Puts a job first, because one that is running cannot finish without it.
    void expedite(JobId job);

    // Those `passed_over` keep their places, but neither start nor keep cards.
    Turn next(std::span<const Slot> slots, const std::set<JobId>& passed_over = {});
    std::vector<JobId> in_order();

private:
    struct Waiter {
        JobId job;
        uid_t user;
        Ticket since;
        Ticket ticket;
        bool ticket_fixed;
        Demand demand;
    };
    void sort();

    std::vector<Waiter> waiters_;
    std::map<uid_t, Ticket> last_served_;
};

} // namespace gpurun
