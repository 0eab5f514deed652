#pragma once

#include "base/result.h"

namespace gpurun {

// A job is all that descends from its launcher. After `helper & exec gpurun ...` the launcher has children
// that are no part of it, so it goes on in a new process, and the old one only passes on signals and the end.
Result<> leave_inherited_children();

} // namespace gpurun
