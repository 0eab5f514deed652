#pragma once

// The CPU's side of every workload: its input, its expected result, and the clock.

#include <cstdint>
#include <functional>
#include <span>
#include <stdexcept>
#include <vector>

namespace gpurun {

struct WrongResult : std::runtime_error {
    using std::runtime_error::runtime_error;
};

// Different at every call, so that what an earlier workload left in memory cannot pass for a result.
void fill_with_noise(std::span<uint32_t> words);

// What the kernel gpurun_mix does.
void mix_on_cpu(std::span<uint32_t> words, uint32_t salt);
std::vector<uint32_t> mixed_on_cpu(std::span<const uint32_t> words, uint32_t salt);

// These throw WrongResult.
void expect_words(std::span<const uint32_t> got, std::span<const uint32_t> expected);
void expect_total(uint64_t got, uint64_t expected);

// The median of several runs, after one that warms up. `check` follows the first and the last, untimed.
double median_seconds(const std::function<void()>& run, const std::function<void()>& check = [] {});

inline double gigabytes_per_second(size_t bytes, double seconds) {
    return static_cast<double>(bytes) / seconds / 1e9;
}

} // namespace gpurun
