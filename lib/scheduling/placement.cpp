#include "scheduling/placement.h"

#include "model/pci_path.h"
#include "units/units.h"

#include <algorithm>

namespace gpurun {
namespace {

bool is_allowed(const Slot& slot, const Demand& demand) {
    return !slot.withheld && std::ranges::any_of(demand.allowed, [&](const std::string& name) {
        return name == slot.address || (slot.instance > 0 && slot.uuid.starts_with(name));
    });
}

// A sleeping card is not woken to be measured until it has been chosen.
bool size_pending(const Slot& slot) {
    return slot.asleep && slot.total_bytes == 0;
}

bool is_large_enough(const Slot& slot, const Demand& demand) {
    return demand.memory_bytes <= slot.total_bytes || size_pending(slot);
}

constexpr int farthest = 16;

int link_distance(const Slot& a, const Slot& b) {
    if ((a.on_nvswitch && b.on_nvswitch) || std::ranges::contains(a.nvlink_peers, b.address))
        return 0;
    if (a.numa_node != b.numa_node)
        return farthest;
    return farthest - 4 - std::min(shared_bridges(a.sysfs_path, b.sysfs_path), 6);
}

// Compared field by field, so the order is one of importance.
struct PlacementCost {
    int displays = 0;
    int distance = 0;
    int wakes = 0;
    int instances = 0;
    unsigned sharers = 0;
    int links_cut = 0; // How near the chosen are to the cards that stay free, which a later job could use.

    auto operator<=>(const PlacementCost&) const = default;
};

PlacementCost cost_of(std::span<const Slot> slots, const SlotIndexes& free, const SlotIndexes& chosen) {
    PlacementCost cost;
    for (const size_t index : chosen) {
        const Slot& slot = slots[index];
        cost.displays += slot.drives_display;
        cost.wakes += slot.asleep;
        cost.instances += slot.instance > 0;
        cost.sharers += slot.sharers + slot.has_outsider;
        for (const size_t other : free) {
            if (other == index)
                continue;
            if (std::ranges::contains(chosen, other))
                cost.distance += link_distance(slot, slots[other]);
            else
                cost.links_cut += farthest - link_distance(slot, slots[other]);
        }
    }
    return cost;
}

// Adds the cheapest slot until there are enough.
SlotIndexes grow_from(size_t seed, std::span<const Slot> slots, const SlotIndexes& free, size_t count) {
    SlotIndexes chosen{seed};
    SlotIndexes rest = free;
    std::erase(rest, seed);
    while (chosen.size() < count) {
        const auto next = std::ranges::min_element(rest, {}, [&](size_t index) {
            int distance = 0;
            for (const size_t other : chosen)
                distance += link_distance(slots[index], slots[other]);
            return std::tuple(slots[index].drives_display, distance, slots[index].asleep,
                              slots[index].sharers);
        });
        chosen.push_back(*next);
        rest.erase(next);
    }
    std::ranges::sort(chosen);
    return chosen;
}

} // namespace

Candidates find_candidates(std::span<const Slot> slots, const Demand& demand) {
    Candidates candidates{.needed = demand.count};
    size_t cards = 0;
    for (size_t index = 0; index < slots.size(); ++index) {
        const Slot& slot = slots[index];
        if (!slot.error.empty() || !is_allowed(slot, demand))
            continue;
        cards += slot.instance == 0;
        if (is_large_enough(slot, demand))
            candidates.slots.push_back(index);
    }
    if (demand.count == 0)
        candidates.needed = std::max<size_t>(cards, 1);
    // CUDA shows a process that has a MIG instance nothing else.
    if (candidates.needed > 1)
        std::erase_if(candidates.slots, [&](size_t index) { return slots[index].instance > 0; });
    return candidates;
}

std::string describe_demand(size_t count, uint64_t memory_bytes) {
    return formatted("{} GPU{}{}", count == 0 ? "all" : std::to_string(count), count == 1 ? "" : "s",
                     memory_bytes > 0 ? " with " + format_size(memory_bytes) : "");
}

Result<> check_feasible(std::span<const Slot> slots, const Demand& demand) {
    const Candidates candidates = find_candidates(slots, demand);
    if (candidates.enough())
        return {};

    Strings causes;
    for (const Slot& slot : slots) {
        if (!is_allowed(slot, demand))
            continue;
        if (!slot.error.empty())
            causes.push_back(formatted("{} has failed: {}", slot.address, slot.error));
        else if (slot.instance > 0 && candidates.needed > 1)
            causes.push_back(formatted("{} is split into MIG instances, one to a job", slot.address));
        else if (!is_large_enough(slot, demand) && slot.total_bytes == 0)
            causes.push_back(formatted("the driver does not report the memory of {}", slot.address));
        else if (!is_large_enough(slot, demand))
            causes.push_back(formatted("{} has {}", slot.address, format_size(slot.total_bytes)));
    }
    causes.erase(std::unique(causes.begin(), causes.end()), causes.end());
    return fail("cannot reserve {}: {} can be had{}", describe_demand(candidates.needed, demand.memory_bytes),
                candidates.slots.empty() ? "none" : formatted("only {}", candidates.slots.size()),
                causes.empty() ? "" : " (" + join(causes, "; ") + ")");
}

std::string describe_outsiders(std::span<const Slot> slots, const Demand& demand) {
    Strings uses;
    for (const Slot& slot : slots)
        if (slot.has_outsider && is_allowed(slot, demand) && !has_room(slot, demand))
            uses.push_back(slot.outsider == 0 ? "a hidden process on " + slot.address
                                              : formatted("process {} on {}", slot.outsider, slot.address));
    return uses.empty() ? "" : "; outside gpurun: " + join(uses, ", ");
}

bool has_room(const Slot& slot, const Demand& demand) {
    if (demand.memory_bytes == 0 || slot.exclusive || size_pending(slot))
        if (slot.reserved() || slot.has_outsider)
            return false;
    return !slot.reserved_whole && (demand.memory_bytes <= slot.available_bytes || size_pending(slot));
}

void reserve(Slot& slot, uint64_t memory_bytes, uint64_t allocated_bytes) {
    if (memory_bytes == 0) {
        slot.reserved_whole = true;
        return;
    }
    ++slot.sharers;
    const uint64_t promised = memory_bytes - std::min(allocated_bytes, memory_bytes);
    slot.available_bytes -= std::min(promised, slot.available_bytes);
}

SlotIndexes choose_slots(std::span<const Slot> slots, const SlotIndexes& free, size_t count) {
    std::vector<std::pair<PlacementCost, SlotIndexes>> choices;
    for (const size_t seed : free) {
        SlotIndexes chosen = grow_from(seed, slots, free, count);
        choices.emplace_back(cost_of(slots, free, chosen), std::move(chosen));
    }
    return std::ranges::min_element(choices)->second;
}

} // namespace gpurun
