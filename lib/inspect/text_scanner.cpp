#include "inspect/text_scanner.h"

#include <algorithm>
#include <cstring>
#include <stdexcept>

namespace gpurun {
namespace {

bool equals_lowered(char lower, char any) {
    return lower == (any >= 'A' && any <= 'Z' ? any - 'A' + 'a' : any);
}

} // namespace

// Hashes the first four bytes, with the bit that tells ASCII cases apart set in each.
size_t TextScanner::bucket_of(const char* start) {
    uint32_t bytes = 0;
    std::memcpy(&bytes, start, shortest_needle);
    return ((bytes | 0x20202020U) * 0x9e3779b1U) >> (32 - hash_bits);
}

void TextScanner::add(std::string_view needle) {
    if (needle.size() < shortest_needle)
        throw std::invalid_argument("a needle is too short to scan for: " + std::string(needle));
    uint16_t& bucket = buckets_[bucket_of(needle.data())];
    needles_.push_back({lowercase(needle), bucket});
    bucket = static_cast<uint16_t>(needles_.size());
}

void TextScanner::scan(std::string_view text, const std::function<void(size_t, size_t)>& found) const {
    const uint16_t* buckets = buckets_.data();
    const char* bytes = text.data();
    const size_t size = text.size();
    for (size_t position = 0; position + shortest_needle <= size; ++position) {
        for (size_t i = buckets[bucket_of(bytes + position)]; i != 0; i = needles_[i - 1].next) [[unlikely]] {
            const std::string& needle = needles_[i - 1].text;
            if (std::ranges::equal(needle, text.substr(position, needle.size()), equals_lowered))
                found(i - 1, position);
        }
    }
}

} // namespace gpurun
