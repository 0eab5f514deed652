#pragma once

#include "base/json.h"

namespace gpurun {

// `machine` is a name in tests/machines, or a path. docs/simulator.md has the format.
Result<Json> read_machine_file(const std::string& machine);

} // namespace gpurun
