#pragma once

#include "base/result.h"
#include "scheduling/slot.h"

namespace gpurun {

// The slots that could serve a demand once they are idle, and how many of them it needs.
struct Candidates {
    SlotIndexes slots;
    size_t needed = 0;

    bool enough() const { return slots.size() >= needed; }
};
Candidates find_candidates(std::span<const Slot> slots, const Demand& demand);

// "2 GPUs with 8 GiB"
std::string describe_demand(size_t count, uint64_t memory_bytes);

// Fails, with the reason, for a demand that no amount of waiting would satisfy.
Result<> check_feasible(std::span<const Slot> slots, const Demand& demand);

// A clause that names the outside processes in its way, if there are any.
std::string describe_outsiders(std::span<const Slot> slots, const Demand& demand);

bool has_room(const Slot& slot, const Demand& demand);

// Counts a reservation against a slot. `allocated_bytes` of it are already missing from the available memory.
void reserve(Slot& slot, uint64_t memory_bytes, uint64_t allocated_bytes = 0);

// The best `count` of the `free` slots, in the order of the list.
SlotIndexes choose_slots(std::span<const Slot> slots, const SlotIndexes& free, size_t count);

} // namespace gpurun
