#include "cuda_selftest/reference.h"

#include "base/process.h"

#include <algorithm>
#include <array>

namespace gpurun {

void fill_with_noise(std::span<uint32_t> words) {
    static uint64_t next_seed = Clock::now().time_since_epoch().count();
    uint64_t state = next_seed;
    for (uint32_t& word : words) {
        state = state * 6364136223846793005U + 1;
        word = state >> 32;
    }
    next_seed = state;
}

void mix_on_cpu(std::span<uint32_t> words, uint32_t salt) {
    for (uint32_t& word : words)
        word = (word ^ salt) * 2654435761U + 1;
}

std::vector<uint32_t> mixed_on_cpu(std::span<const uint32_t> words, uint32_t salt) {
    std::vector<uint32_t> mixed(words.begin(), words.end());
    mix_on_cpu(mixed, salt);
    return mixed;
}

void expect_words(std::span<const uint32_t> got, std::span<const uint32_t> expected) {
    if (std::ranges::equal(got, expected))
        return;
    const size_t first = std::ranges::mismatch(got, expected).in1 - got.begin();
    size_t wrong = 0;
    for (size_t i = first; i < got.size(); ++i)
        wrong += got[i] != expected[i] ? 1 : 0;
    throw WrongResult(formatted("{} of {} words are wrong; word {} is {:#010x} instead of {:#010x}", wrong,
                                got.size(), first, got[first], expected[first]));
}

void expect_total(uint64_t got, uint64_t expected) {
    if (got != expected)
        throw WrongResult(formatted("the cards got {}, and the CPU {}", got, expected));
}

double median_seconds(const std::function<void()>& run, const std::function<void()>& check) {
    run();
    check();
    std::array<double, 5> seconds{};
    for (double& each : seconds) {
        const auto start = Clock::now();
        run();
        each = std::chrono::duration<double>(Clock::now() - start).count();
    }
    check();
    std::ranges::sort(seconds);
    return seconds[seconds.size() / 2];
}

} // namespace gpurun
