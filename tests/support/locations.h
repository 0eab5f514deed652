#pragma once

#include <string>

namespace gpurun {

std::string source_path(const std::string& relative);
std::string build_path(const std::string& relative);

} // namespace gpurun
