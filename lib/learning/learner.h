#pragma once

#include "base/environment.h"
#include "history/history.h"
#include "settings/settings.h"
#include "usage/sampler.h"

namespace gpurun {

// Turns sustained use into promotions in the user's history.
class Learner {
public:
    explicit Learner(Environment environment) : environment_(std::move(environment)) {}

    struct Round {
        History changed;      // The promotions that were made or confirmed.
        Strings new_warnings; // Those that the round before did not have.
        Duration pause{};     // Until the next round.
    };

    // Takes one sample, under the settings as they are now.
    Round run_round();

private:
    Result<History> learn(const Settings::Learning& settings);
    std::string program_to_promote(pid_t pid) const;

    Environment environment_;
    Sampler sampler_;
    Strings warnings_;
    Clock::time_point next_tidying_;
};

} // namespace gpurun
