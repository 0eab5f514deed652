#pragma once

#include "client/ctl/cli/command_line.h"

namespace gpurun {

void add_cuda_commands(CommandLine& gpurunctl);

} // namespace gpurun
