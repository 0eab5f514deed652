#pragma once

#include "client/ctl/cli/command_line.h"

namespace gpurun {

void add_shell_commands(CommandLine& gpurunctl);

} // namespace gpurun
