#pragma once

#include "claims/card_lock.h"
#include "daemon/jobs/card_reader.h"
#include "jobs/protocol.h"

#include <set>

namespace gpurun {

// The state of every card, as the scheduler sees it. The claims come from the cards' locks alone, so those
// of this daemon, of an earlier one and of other users' daemons all count alike.
class Survey {
public:
    struct Wishes {
        bool memory = false; // Sizes matter, and not only whether cards are idle.
        // Cards to read that would otherwise be passed over.
        std::set<std::string> even_asleep;
        std::set<std::string> even_reserved;
        // The process that a claim's job descends from, where that is not its launcher.
        std::map<JobId, pid_t> roots;
    };

    explicit Survey(Daemon& daemon);

    // Looks at the cards anew. Those that sleep are idle, and are not woken to confirm it.
    void take(Wishes wishes, std::function<void()> done);
    bool busy() const { return reader_.busy(); }

    const std::vector<Slot>& slots() const { return slots_; }
    Strings irregular_cards() const;
    bool is_claimed_by(JobId job) const;
    // Whether a process that descends from `root` was using the card.
    bool is_used_below(pid_t root, const std::string& address) const;

    // All of the slots or none. Fails with EAGAIN if another daemon was quicker.
    Result<std::vector<UniqueFd>> claim(JobId job, const SlotIndexes& chosen, uint64_t memory_bytes);
    void announce(const std::map<size_t, Ticket>& awaited);

private:
    struct Entry {
        Gpu gpu;
        std::optional<CardLock> lock;
        Slot idle;
        CardClaims claims;
        std::optional<Reading> reading; // The latest; only its lasting facts hold unless `fresh`.
        bool fresh = false;
        bool announced = false;
    };

    void follow_inventory();
    bool needs_nvml(const Wishes& wishes, std::span<const Gpu> to_read) const;
    void add_slots(const Entry& entry, const Wishes& wishes);
    void count_users(const Entry& entry, const CardUnit& unit, const Wishes& wishes, Slot& slot) const;

    Daemon& daemon_;
    CardReader reader_;
    std::map<std::string, Entry> entries_;
    std::vector<Slot> slots_;
};

} // namespace gpurun
