#pragma once

#include "base/text.h"

#include <format>
#include <string>
#include <string_view>

namespace gpurun {

// Use these rather than std::format and std::print, which take seconds to compile in each file that calls
// them.
std::string formatted_with(std::string_view pattern, std::format_args arguments);

template <typename... Args>
std::string formatted(std::format_string<Args...> pattern, Args&&... args) {
    return formatted_with(pattern.get(), std::make_format_args(args...));
}

void print_text(std::string_view text);

template <typename Range>
std::string join_formatted(const Range& items, std::string_view separator) {
    Strings pieces;
    for (const auto& item : items)
        pieces.push_back(formatted("{}", item));
    return join(pieces, separator);
}

} // namespace gpurun
