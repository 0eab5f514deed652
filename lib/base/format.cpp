#include "base/format.h"

#include <cstdio>

namespace gpurun {

std::string formatted_with(std::string_view pattern, std::format_args arguments) {
    return std::vformat(pattern, arguments);
}

void print_text(std::string_view text) {
    std::fwrite(text.data(), 1, text.size(), stdout);
}

} // namespace gpurun
