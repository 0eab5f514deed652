#pragma once

#include <string_view>

namespace gpurun {

inline constexpr std::string_view plain_source = "int main() { return 0; }";
// What nvcc leaves in a program.
inline constexpr std::string_view cuda_source = R"(
    __attribute__((section(".nv_fatbin"), used)) const char kernels[64] = {0x50, 0xed, 0x55, 0xba, 1};
    int main() { return 0; })";

} // namespace gpurun
