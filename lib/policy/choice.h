#pragma once

#include "base/result.h"
#include "model/decision.h"
#include "model/gpu.h"

namespace gpurun {

// The most capable usable GPU of that kind, or null. For compute, a card with CUDA comes first.
const Gpu* best_gpu(const Snapshot& machine, GpuKind kind, bool for_compute = false);

// Where a decision leads on this machine. Null when there is no usable GPU to name.
const Gpu* choose_gpu(const Snapshot& machine, const Decision& decision);

// An explicit request is met or refused.
Result<const Gpu*> require_gpu(const Snapshot& machine, GpuKind kind, bool for_compute = false);
// `id` is an index, a PCI address or a UUID.
Result<const Gpu*> require_gpu(const Snapshot& machine, std::string_view id);
// The same lookup, which also gives a GPU that cannot be used.
Result<const Gpu*> find_gpu(const Snapshot& machine, std::string_view id);

} // namespace gpurun
