#include "client/launcher/jobs/unqueued.h"

#include "base/process.h"
#include "claims/card_lock.h"
#include "jobs/card_facts.h"
#include "jobs/lineage.h"
#include "scheduling/placement.h"

#include <algorithm>
#include <thread>

namespace gpurun {
namespace {

struct Choice {
    SlotIndexes positions;
    bool free = false;
    std::vector<std::vector<Claim>> claims; // On each candidate.
};

// Memory goes unmeasured here, so a card has room for a sharer unless it is reserved whole.
Choice choose_by_claims(const Snapshot& machine, const ComputeDevices& candidates, const Demand& demand) {
    const std::vector<pid_t> lineage = lineage_of(getpid());
    Choice choice;
    std::vector<Slot> slots;
    SlotIndexes free;
    SlotIndexes all;
    for (const ComputeDevice& device : candidates) {
        const Gpu* gpu = machine.find(device.address);
        Slot slot = gpu != nullptr ? slot_of(*gpu) : Slot{};
        choice.claims.push_back(gpu != nullptr ? claims_on(*gpu) : std::vector<Claim>{});
        for (const Claim& claim : choice.claims.back())
            if (!std::ranges::contains(lineage, static_cast<pid_t>(claim.job)))
                reserve(slot, claim.memory_bytes);
        slot.available_bytes = demand.memory_bytes;
        if (has_room(slot, demand))
            free.push_back(slots.size());
        all.push_back(slots.size());
        slots.push_back(std::move(slot));
    }
    const size_t count = demand.count == 0 ? slots.size() : demand.count;
    choice.free = free.size() >= count;
    choice.positions = choose_slots(slots, choice.free ? free : all, count);
    return choice;
}

Result<> take_claims(const Snapshot& machine, const ComputeDevices& candidates, const Choice& choice,
                     uint64_t memory_bytes) {
    std::vector<UniqueFd> claims;
    for (const size_t position : choice.positions) {
        const Gpu* gpu = machine.find(candidates[position].address);
        if (gpu == nullptr) // A MIG instance, which is this job's already.
            continue;
        const auto lock = CardLock::open(*gpu);
        auto claim =
            lock ? lock->claim({static_cast<JobId>(getpid()), 0, memory_bytes}, choice.claims[position])
                 : fail(lock.error());
        if (!claim)
            return fail(claim.error());
        claims.push_back(std::move(*claim));
    }
    for (UniqueFd& claim : claims) {
        bequeath_claim(claim);
        claim.release();
    }
    return {};
}

} // namespace

ComputeDevices preview_choice(const Snapshot& machine, const ComputeDevices& candidates,
                              const Demand& demand) {
    return devices_at(choose_by_claims(machine, candidates, demand).positions, candidates);
}

Result<ComputeDevices> claim_at_once(const Snapshot& machine, const ComputeDevices& candidates,
                                     const Demand& demand) {
    // Rivals that collide may both back off, so a card that looks taken is looked at a few times.
    constexpr int attempts = 20;
    for (int attempt = 0; attempt < attempts; ++attempt) {
        if (const Choice choice = choose_by_claims(machine, candidates, demand); choice.free) {
            const auto taken = take_claims(machine, candidates, choice, demand.memory_bytes);
            if (taken)
                return devices_at(choice.positions, candidates);
            if (taken.error().code != EAGAIN)
                return fail(taken.error());
        }
        std::this_thread::sleep_for(
            std::chrono::microseconds(1000 + Clock::now().time_since_epoch().count() % 9973));
    }
    return fail("other gpurun jobs have the GPUs of this Slurm job, where gpurun does not queue; "
                "share them with --mem, or start the commands with 'srun --exact'");
}

} // namespace gpurun
