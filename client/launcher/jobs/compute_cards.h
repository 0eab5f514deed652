#pragma once

#include "base/result.h"
#include "model/gpu.h"
#include "ranks/device_masks.h"

namespace gpurun {

// Nothing for a GPU that cannot compute.
std::optional<ComputeStack> stack_of(const Gpu& gpu);
// A job uses the cards of one maker: NVIDIA's if there are any, else AMD's, else Intel's.
std::optional<ComputeStack> preferred_stack(const Snapshot& machine);

struct ComputeCards {
    ComputeStack stack = ComputeStack::cuda;
    ComputeDevices installed; // Those that this process can open.
    ComputeDevices visible;   // What the inherited masks leave, in their order.
    bool irregular = false;   // One has failed or is split, so CUDA counts differently from sysfs.
};

// Some masks can be read only by CUDA itself, which is slow and wakes every card. Without it they fail.
enum class AskDriver : bool { no, yes };

// Also sets the UUIDs in `machine`.
Result<ComputeCards> find_compute_cards(Snapshot& machine, ComputeStack stack, const Environment& environment,
                                        AskDriver ask);

// Leaves only `gpu`. Fails if it is not visible.
Result<> narrow_to(const Gpu& gpu, ComputeCards& cards, const Environment& environment);

// Leaves out the processor's own GPU, which ROCm and Level Zero count among theirs.
void drop_integrated(const Snapshot& machine, ComputeDevices& devices);

// Sets the ordinals that `devices` have in a process that can open no others.
void renumber_for_isolation(ComputeDevices& devices);

ComputeDevices devices_at(std::span<const size_t> positions, const ComputeDevices& devices);
Strings addresses_of(const ComputeDevices& devices);

} // namespace gpurun
