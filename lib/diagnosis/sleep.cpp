#include "diagnosis/sleep.h"

#include "diagnosis/obstacles.h"

namespace gpurun {

std::string why_it_cannot_sleep(const Gpu& gpu, const Snapshot& machine, bool held_by_daemon) {
    if (gpu.kind != GpuKind::discrete || !machine.hybrid() || gpu.power.state == "D3cold")
        return "";
    const Environment environment = Environment::current();
    SystemReader system(environment);
    const PowerFacts facts = gather_power_facts(system, machine, environment, &gpu);
    for (const CardFacts& card : facts.cards)
        for (const Finding& obstacle : sleep_obstacles(card, facts, held_by_daemon))
            if (obstacle.effect == Effect::cannot_sleep && expected_to_sleep(card, facts))
                return obstacle.summary;
    return "";
}

} // namespace gpurun
