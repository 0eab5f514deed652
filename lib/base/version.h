#pragma once

#include <string_view>

namespace gpurun {

std::string_view version();

} // namespace gpurun
