#include "client/launcher/jobs/unreserved.h"

#include "claims/card_lock.h"
#include "jobs/connect.h"
#include "jobs/protocol.h"
#include "ranks/engines.h"

#include <algorithm>

namespace gpurun {
namespace {

bool daemon_knows_irregular_cards(const Environment& environment) {
    const auto daemon = connect_to_job_daemon(environment);
    if (!daemon || !daemon->send({{"call", "irregular-cards"}}))
        return false;
    const auto answer = daemon->receive(Clock::now() + std::chrono::milliseconds(50));
    return answer && !answer->body.value("cards", Json::array()).empty();
}

// An entry that names no device ends a mask, and HIP obeys CUDA's.
bool mask_could_hide(const Snapshot& machine, ComputeStack stack, const Environment& environment) {
    const auto is_at_risk = [&](const Gpu& gpu) {
        if (stack_of(gpu) != stack)
            return stack == ComputeStack::cuda && stack_of(gpu) == ComputeStack::rocm &&
                   gpu.kind == GpuKind::discrete;
        return gpu.power.status == "error";
    };
    return std::ranges::any_of(machine.gpus, is_at_risk) || daemon_knows_irregular_cards(environment);
}

} // namespace

std::optional<ComputeDevices> unreserved_first(const Snapshot& machine, const ComputeCards& cards,
                                               const Environment& environment, const Gpu* best) {
    if (cards.visible.size() < 2 || inside_slurm(environment) || environment.get(job_variable))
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
    if (uses.empty() || mask_could_hide(machine, cards.stack, environment))
        return std::nullopt;

    ComputeDevices ordered = cards.visible;
    std::ranges::stable_sort(ordered, {}, [&](const ComputeDevice& device) {
        return std::tuple(machine.find(device.address)->kind != GpuKind::discrete, uses[device.address],
                          best == nullptr || device.address != best->address);
    });
    return ordered;
}

} // namespace gpurun
