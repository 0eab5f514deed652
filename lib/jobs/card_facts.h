#pragma once

#include "model/gpu.h"
#include "scheduling/slot.h"

namespace gpurun {

// An idle card, as far as sysfs describes it.
Slot slot_of(const Gpu& gpu);

// Whether the kernel would ever put this NVIDIA card to sleep, as things are set now.
bool can_runtime_suspend(const Gpu& gpu);

// An AMD GPU as the kernel's compute driver lists it.
struct KfdNode {
    std::string address;
    std::string id; // Names the GPU in the files of each process.
};
// In ROCm's order.
std::vector<KfdNode> kfd_nodes();

inline constexpr std::string_view kfd_directory = "/sys/class/kfd/kfd";

} // namespace gpurun
