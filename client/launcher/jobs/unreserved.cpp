#include "client/launcher/jobs/unreserved.h"

#include "claims/card_lock.h"
#include "jobs/protocol.h"
#include "ranks/engines.h"

#include <algorithm>

namespace gpurun {
// An entry that names no device ends a mask, and HIP obeys CUDA's.
bool may_reorder(const Snapshot& machine, const ComputeCards& cards, const Environment& environment) {
    const auto is_at_risk = [&](const Gpu& gpu) {
        if (stack_of(gpu) != cards.stack)
            return cards.stack == ComputeStack::cuda && stack_of(gpu) == ComputeStack::rocm &&
                   gpu.kind == GpuKind::discrete;
        return gpu.power.status == "error";
    };
    return cards.visible.size() > 1 && !cards.irregular && !inside_slurm(environment) &&
           !environment.get(job_variable) && std::ranges::none_of(machine.gpus, is_at_risk);
}

std::optional<ComputeDevices> unreserved_first(const Snapshot& machine, const ComputeCards& cards,
                                               const Environment& environment, const Gpu* best) {
    if (!may_reorder(machine, cards, environment))
        return std::nullopt;
    enum class Use { unreserved, shared, reserved };
    std::map<std::string, Use> uses;
    for (const ComputeDevice& device : cards.visible) {
        const Gpu* gpu = machine.find(device.address);
        if (gpu == nullptr)
            return std::nullopt;
        for (const Claim& claim : claims_on(*gpu)) {
            if (claim.instance > 0)
                return std::nullopt;
            uses[device.address] = claim.memory_bytes == 0 ? Use::reserved : Use::shared;
        }
    }
    if (uses.empty())
        return std::nullopt;

    ComputeDevices ordered = cards.visible;
    std::ranges::stable_sort(ordered, {}, [&](const ComputeDevice& device) {
        return std::tuple(machine.find(device.address)->kind != GpuKind::discrete, uses[device.address],
                          best == nullptr || device.address != best->address);
    });
    return ordered;
}

} // namespace gpurun
