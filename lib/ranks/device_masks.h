#pragma once

#include "base/environment.h"

namespace gpurun {

enum class ComputeStack { cuda, rocm, level_zero };

// A card or MIG instance, as a stack's variables name it.
struct ComputeDevice {
    std::string address;             // Empty for a MIG instance known only by its UUID.
    std::string uuid;                // May be empty.
    std::optional<unsigned> ordinal; // In PCI order (ROCm: in its own); unset where that is not certain.

    bool operator==(const ComputeDevice&) const = default;
};
using ComputeDevices = std::vector<ComputeDevice>;

// The variables that hide a stack's devices and are set, as NAME=VALUE.
Strings inherited_masks(ComputeStack stack, const Environment& environment);

// What those leave of `installed`, which is in the order that the stack counts in.
ComputeDevices apply_masks(ComputeStack stack, ComputeDevices installed, const Environment& environment);

// Shows a program exactly `devices`, in that order.
void export_mask(ComputeStack stack, std::span<const ComputeDevice> devices, Environment& environment);

} // namespace gpurun
