#pragma once

#include "client/ctl/cli/command_line.h"

namespace gpurun {

// The hidden commands that load the driver's libraries on behalf of the daemon and the doctor.
void add_cuda_helpers(CommandLine& gpurunctl);

} // namespace gpurun
