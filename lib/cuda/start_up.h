#pragma once

#include "cuda/driver_api.h"
#include "model/cards.h"

namespace gpurun {

// Loads libcuda into `cuda` and calls cuInit, which wakes every NVIDIA card until this process ends.
CudaStart start_cuda(std::optional<Cuda>& cuda);

// For a start that failed.
Error to_error(const CudaStart& start);

} // namespace gpurun
