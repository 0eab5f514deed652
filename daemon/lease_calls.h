#pragma once

#include "daemon/core/daemon.h"

namespace gpurun {

// Answers the socket's calls lease, leases and load-driver.
void serve_lease_calls(Daemon& daemon);

} // namespace gpurun
