#pragma once

#include "base/text.h"
#include "cuda_selftest/workloads.h"

#include <functional>

namespace gpurun {

struct TestedCard {
    int ordinal = 0;
    std::string label; // GPU 0
};

struct Check {
    std::string name; // host-copy
    Strings workers;  // Their labels.
    int stage = 0;    // Of selftest_stages.
    bool passed = false;
    Measured result; // After a failure, the summary gives the cause.
};

inline constexpr int selftest_stages = 7;

struct SelftestObserver {
    std::function<void(const Check&)> starting;
    std::function<void(const Check&)> finished;
    // The remaining workloads need two workers, and only this card can provide them.
    std::function<void(const std::string& label)> doubling;
};

// Tests each card by itself, and then together those that passed. Each buffer has `bytes`.
void run_selftest(const Cuda& cuda, const std::vector<TestedCard>& cards, size_t bytes,
                  const SelftestObserver& observer);

} // namespace gpurun
