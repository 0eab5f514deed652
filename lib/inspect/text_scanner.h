#pragma once

#include "base/text.h"

#include <cstdint>
#include <functional>

namespace gpurun {

// Finds hundreds of needles in one pass, ignoring ASCII case. Unlike an automaton it costs next to nothing to
// set up, which is what counts in a process that lives for milliseconds.
class TextScanner {
public:
    static constexpr size_t shortest_needle = 4;

    // Needles are numbered from 0, in the order they are added.
    void add(std::string_view needle);
    void scan(std::string_view text, const std::function<void(size_t needle, size_t position)>& found) const;

private:
    static constexpr int hash_bits = 15;
    static size_t bucket_of(const char* start);

    struct Needle {
        std::string text;
        uint16_t next; // In its bucket. Like the buckets it counts from 1, with 0 for none.
    };
    std::vector<Needle> needles_;
    std::vector<uint16_t> buckets_ = std::vector<uint16_t>(size_t{1} << hash_bits);
};

} // namespace gpurun
