#include "units/units.h"

#include "base/text.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace gpurun {
namespace {

struct TimeUnit {
    std::string_view symbol;
    std::string_view other_names;
    int64_t milliseconds;
};

constexpr std::array time_units{
    TimeUnit{"d", "day days", 86'400'000},
    TimeUnit{"h", "hr hrs hour hours", 3'600'000},
    TimeUnit{"m", "min mins minute minutes", 60'000},
    TimeUnit{"s", "sec secs second seconds", 1000},
    TimeUnit{"ms", "msec", 1},
};

struct Quantity {
    double number = 0;
    std::string unit;
};

// Takes a number without sign or exponent, and the letters after it, off the front of `text`.
std::optional<Quantity> take_quantity(std::string_view& text) {
    const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789."));
    Quantity quantity;
    const auto parsed = std::from_chars(digits.data(), digits.data() + digits.size(), quantity.number);
    if (parsed.ec != std::errc{} || parsed.ptr != digits.data() + digits.size())
        return std::nullopt;
    text = trim(text.substr(digits.size()));
    quantity.unit = lowercase(text.substr(0, text.find_first_of("0123456789. ")));
    text = trim(text.substr(quantity.unit.size()));
    return quantity;
}

const TimeUnit* find_time_unit(std::string_view name) {
    const auto* found = std::ranges::find_if(time_units, [&](const TimeUnit& unit) {
        return unit.symbol == name || std::ranges::contains(split(unit.other_names, " "), name);
    });
    return found == time_units.end() ? nullptr : found;
}

// The power of 1024 that a unit stands for.
std::optional<int> size_exponent(std::string_view unit) {
    if (unit.empty() || unit == "b")
        return 0;
    const size_t prefix = std::string_view("kmgtp").find(unit.front());
    unit.remove_prefix(1);
    if (prefix == std::string_view::npos || !(unit.empty() || unit == "b" || unit == "i" || unit == "ib"))
        return std::nullopt;
    return static_cast<int>(prefix) + 1;
}

} // namespace

Result<Duration> parse_duration(std::string_view text) {
    constexpr double hundred_years = 100.0 * 365 * time_units.front().milliseconds;
    std::string_view rest = trim(text);
    double total = 0;
    bool first = true;
    do {
        const auto quantity = take_quantity(rest);
        const bool bare = quantity && quantity->unit.empty() && first && rest.empty();
        const TimeUnit* unit = quantity ? find_time_unit(bare ? "s" : quantity->unit) : nullptr;
        if (unit == nullptr)
            return fail("\"{}\" is not a duration such as 500ms, 30s, 5m or 1h30m", text);
        total += quantity->number * static_cast<double>(unit->milliseconds);
        first = false;
    } while (!rest.empty());
    if (total > hundred_years)
        return fail("\"{}\" is longer than the limit of 100 years", text);
    return Duration(std::llround(total));
}

std::string format_duration(Duration duration) {
    const int64_t total = std::max<int64_t>(duration.count(), 0);
    for (const auto* unit = time_units.begin(); unit->milliseconds > 1; ++unit) {
        if (total < unit->milliseconds)
            continue;
        const TimeUnit& smaller = *std::next(unit);
        const int64_t remainder = total % unit->milliseconds / smaller.milliseconds;
        std::string text = formatted("{}{}", total / unit->milliseconds, unit->symbol);
        if (remainder > 0 && smaller.milliseconds > 1)
            text += formatted(" {}{}", remainder, smaller.symbol);
        return text;
    }
    return total == 0 ? "0s" : formatted("{}ms", total);
}

Result<uint64_t> parse_size(std::string_view text) {
    std::string_view rest = trim(text);
    const auto quantity = take_quantity(rest);
    const auto exponent = quantity && rest.empty() ? size_exponent(quantity->unit) : std::nullopt;
    if (!exponent)
        return fail("\"{}\" is not a size such as 512M or 8G", text);
    const double bytes = std::ceil(std::ldexp(quantity->number, 10 * *exponent));
    if (quantity->unit.empty() && bytes > 0 && bytes < 0x1p20)
        return fail("\"{0}\" needs a unit, such as {0}M or {0}G", trim(text));
    if (bytes > 0x1p60)
        return fail("\"{}\" is larger than the limit of 1024P", text);
    return static_cast<uint64_t>(bytes);
}

std::string format_size(uint64_t bytes) {
    constexpr std::array units{"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    auto number = static_cast<double>(bytes);
    size_t unit = 0;
    for (; number >= 1023.95; ++unit)
        number /= 1024;
    const long tenths = std::lround(number * 10);
    if (tenths % 10 == 0)
        return formatted("{} {}", tenths / 10, units.at(unit));
    return formatted("{}.{} {}", tenths / 10, tenths % 10, units.at(unit));
}

} // namespace gpurun
