#include "learning/learner.h"

#include "base/files.h"
#include "decide/decider.h"
#include "learning/running_program.h"
#include "machine/discover.h"

#include <algorithm>
#include <ctime>

namespace gpurun {
namespace {

// Every write of the history outdates the cached decisions, so by default it is kept up once a day.
Duration upkeep_period(const Settings::Learning& settings) {
    return settings.expiry / 30;
}

// A dearer round lengthens the pause in proportion, which holds the default to 0.05% of a core.
Duration pause_after(std::clock_t cost, Duration interval) {
    constexpr double budget = 0.0075 * CLOCKS_PER_SEC;
    constexpr double longest_stretch = 20;
    const double stretch = std::clamp(static_cast<double>(cost) / budget, 1.0, longest_stretch);
    return std::chrono::duration_cast<Duration>(interval * stretch);
}

// Gives the promotion if it changed. Work on the discrete card confirms one, but is no reason for one.
const Promotion* record_use(History& history, const std::string& program, Use use, Duration period) {
    const time_t now = time(nullptr);
    const auto known = std::ranges::find(history, program, &Promotion::program);
    const bool cuda = use == Use::cuda;
    if (known == history.end())
        return use == Use::works_discrete ? nullptr
                                          : &history.emplace_back(Promotion{program, cuda, now, now});
    if (std::chrono::seconds(now - known->confirmed) < period && (known->cuda || !cuda))
        return nullptr;
    known->confirmed = now;
    known->cuda |= cuda;
    return &*known;
}

} // namespace

Learner::Round Learner::run_round() {
    const std::clock_t began = std::clock();
    Settings settings = load_settings(environment_);
    Round round;
    if (settings.learning.enabled) {
        if (auto changed = learn(settings.learning))
            round.changed = std::move(*changed);
        else
            settings.warnings.push_back(changed.error().message);
    }
    for (const std::string& warning : settings.warnings)
        if (!std::ranges::contains(warnings_, warning))
            round.new_warnings.push_back(warning);
    warnings_ = std::move(settings.warnings);
    round.pause = pause_after(std::clock() - began, settings.learning.interval);
    return round;
}

Result<History> Learner::learn(const Settings::Learning& settings) {
    const std::string path = history_path(environment_);
    const Duration period = upkeep_period(settings);
    std::vector<std::pair<std::string, Use>> uses;
    if (const Snapshot machine = discover_gpus();
        std::ranges::contains(machine.gpus, GpuKind::discrete, &Gpu::kind))
        for (const auto [pid, use] : sampler_.sample(machine, settings.sustained, period))
            if (use != Use::works_discrete || path_exists(path))
                if (std::string program = program_to_promote(pid); !program.empty())
                    uses.emplace_back(std::move(program), use);

    History changed;
    if (uses.empty() && (Clock::now() < next_tidying_ || !path_exists(path)))
        return changed;
    next_tidying_ = Clock::now() + period;
    const auto saved = change_history(path, [&](History& history) {
        drop_expired(history, settings.expiry);
        for (const auto& [program, use] : uses)
            if (const Promotion* promotion = record_use(history, program, use, period))
                changed.push_back(*promotion);
    });
    if (!saved)
        return fail(saved.error());
    return changed;
}

std::string Learner::program_to_promote(pid_t pid) const {
    const auto evidence = inspect_process(pid);
    const bool learnable =
        evidence && Decider(environment_, Knowledge::no_history).may_learn_about(*evidence);
    return learnable ? history_key(evidence->identity) : "";
}

} // namespace gpurun
