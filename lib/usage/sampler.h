#pragma once

#include "holders/holders.h"
#include "units/units.h"
#include "usage/engines.h"
#include "usage/streak.h"

#include <array>

namespace gpurun {

enum class Use { cuda, saturates_integrated, works_discrete };

struct SustainedUse {
    pid_t pid = 0;
    Use use = Use::cuda;
};

// Follows how this user's processes use the GPUs. It opens no device and wakes no card.
class Sampler {
public:
    // Gives the uses that have lasted for `sustained`. One that goes on is given again after `repeat`.
    std::vector<SustainedUse> sample(const Snapshot& machine, Duration sustained, Duration repeat);

private:
    static constexpr size_t kinds_of_use = 3;

    struct Process {
        // At the last look into its descriptors.
        Clock::time_point looked;
        std::chrono::nanoseconds cpu_time{};
        std::map<std::string, EngineCounters> engines; // By GPU.

        std::array<Streak, kinds_of_use> streaks;
        std::array<Clock::time_point, kinds_of_use> quiet_until{};
    };

    // The processes that may be using a GPU, each with the CPU time that it has used.
    std::map<pid_t, std::chrono::nanoseconds> find_active();

    std::map<pid_t, Process> processes_;
    Clock::time_point sampled_ = Clock::now();
};

} // namespace gpurun
