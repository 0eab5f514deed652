#include "doctor/checks.h"

#include "diagnosis/obstacles.h"

namespace gpurun {
namespace {

Findings check_sleep(const SetupFacts& facts) {
    Findings found;
    for (const CardFacts& card : facts.power.cards) {
        if (!expected_to_sleep(card, facts.power))
            continue;
        const bool held = std::ranges::contains(facts.activity.held, card.gpu.address);
        for (Finding& obstacle : sleep_obstacles(card, facts.power, held))
            if (obstacle.effect != Effect::may_keep_awake &&
                (obstacle.id != "no-driver" || switched_off(card, facts.power)))
                found.push_back(std::move(obstacle));
    }
    return found;
}

Findings check_gpurun(const SetupFacts& facts) {
    Findings found;
    for (const std::string& warning : facts.settings_warnings)
        found.push_back(
            {.id = "settings", .effect = Effect::advice, .summary = warning, .remedy = "correct that line"});
    if (facts.power.hybrid && !facts.activity.daemon_running)
        found.push_back({.id = "no-daemon",
                         .effect = facts.power.switch_off ? Effect::broken : Effect::advice,
                         .summary = "gpurund is not running, so nothing wakes a card ahead of a launch, "
                                    "switches one on or off, or notes what wakes it",
                         .remedy = "start it",
                         .command = "sudo systemctl enable --now gpurund"});
    return found;
}

} // namespace

Findings examine(const SetupFacts& facts) {
    Findings found;
    for (const auto check : {check_drivers, check_graphics, check_sleep, check_leftovers, check_gpurun})
        std::ranges::move(check(facts), std::back_inserter(found));
    rank(found);
    return found;
}

} // namespace gpurun
