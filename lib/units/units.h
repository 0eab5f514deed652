#pragma once

#include "base/result.h"

#include <chrono>
#include <cstdint>

namespace gpurun {

using Duration = std::chrono::milliseconds;

// "500ms", "10s", "1.5 min", "1h30m", "2d". A bare number is seconds. At most 100 years.
Result<Duration> parse_duration(std::string_view text);
// The two largest units: "250ms", "42s", "3m 20s", "2d 4h". parse_duration() reads it.
std::string format_duration(Duration duration);

// "512M", "8G", "1.5 GiB", "8gb". Units are powers of 1024, as a card's memory is sold. A bare number is
// bytes, and is refused below 1 MiB, where the unit was surely forgotten.
Result<uint64_t> parse_size(std::string_view text);
// "512 MiB", "1.5 GiB".
std::string format_size(uint64_t bytes);

} // namespace gpurun
