#pragma once

#include "client/ctl/cli/command_line.h"

namespace gpurun {

void add_selftest_command(CommandLine& gpurunctl);

} // namespace gpurun
