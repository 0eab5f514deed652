#pragma once

#include "base/format.h"

#include <string_view>

namespace gpurun {

// Writes "PROGRAM: MESSAGE" to standard error, as one line with control characters escaped.
void report_line(std::string_view message);

template <typename... Args>
void report(std::format_string<Args...> message, Args&&... args) {
    report_line(formatted(message, std::forward<Args>(args)...));
}

} // namespace gpurun
