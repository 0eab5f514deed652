#pragma once

#include "base/environment.h"

namespace gpurun {

// Notes in GPURUN_STEERING how `steered` differs from `original`, for a nested gpurun.
void remember_steering(const Environment& original, Environment& steered);

// Takes back an outer gpurun's steering, except for variables that were changed again since.
void undo_steering(Environment& environment);

} // namespace gpurun
