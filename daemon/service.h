#pragma once

#include "base/result.h"

namespace gpurun {

// Each runs until it is told to stop.
Result<> run_system_daemon();
// Standard input is its listening socket.
Result<> run_embedded_daemon();

} // namespace gpurun
