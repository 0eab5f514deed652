#pragma once

#include "base/text.h"

#include <algorithm>
#include <cstdint>

namespace gpurun {

// The process id of the job's launcher, which no restart of a daemon changes.
using JobId = uint32_t;
// For when that is taken: one that no process has.
inline JobId next_spare_id(JobId taken) {
    constexpr JobId above_every_pid = 1 << 22;
    return std::max(taken + 1, above_every_pid);
}

// A place in line: milliseconds on the monotonic clock, so that the tickets of all daemons compare.
using Ticket = int64_t;

// What a job can be given: a card, or one MIG instance of it.
struct Slot {
    std::string address;
    unsigned instance = 0; // MIG instances count from 1.
    std::string uuid;
    std::string error;        // Why it cannot be used.
    uint64_t total_bytes = 0; // The most that jobs could ever have; 0 when unknown.
    bool withheld = false;    // Outside the reservation that is being subdivided.
    bool asleep = false;
    bool drives_display = false;
    bool exclusive = false; // Admits one process at a time.

    std::string sysfs_path; // Names every bridge on the way to the card.
    int numa_node = -1;
    Strings nvlink_peers;
    bool on_nvswitch = false;

    bool reserved_whole = false;
    unsigned sharers = 0;         // Jobs that reserved memory here.
    bool has_outsider = false;    // A compute process that belongs to no job.
    int outsider = 0;             // The id of one such, if the driver gives any.
    uint64_t available_bytes = 0; // Neither in use nor promised.
    // The earliest of the jobs that wait for it under other daemons.
    std::optional<Ticket> awaited_since;

    bool reserved() const { return reserved_whole || sharers > 0; }
};

// Positions in a list of slots.
using SlotIndexes = std::vector<size_t>;

struct Demand {
    unsigned count = 1;        // 0 asks for every card that works.
    uint64_t memory_bytes = 0; // On each card, in whole MiB; 0 asks for whole cards.
    Strings allowed;           // Card addresses, or the leading part of MIG instances' UUIDs.

    bool operator==(const Demand&) const = default;
};

} // namespace gpurun
