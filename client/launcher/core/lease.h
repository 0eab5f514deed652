#pragma once

#include "base/result.h"
#include "model/command.h"
#include "model/gpu.h"

namespace gpurun {

// Has the system daemon wake the card, without waiting for that, and leaves the lease's descriptor to the
// program.
Result<> take_lease(const Gpu& gpu, const Command& command);

// Whether NVIDIA's driver or nodes are missing, or could be unloaded at any moment to switch the card off.
bool must_request_nvidia_driver(const Snapshot& machine, bool for_compute, const Environment& environment);

// Has the system daemon bring up NVIDIA's modules and nodes, and waits for that.
// Unless `patient`, a daemon that does not answer at once is given up on.
Result<> request_nvidia_driver(const Environment& environment, bool patient);

} // namespace gpurun
