#pragma once

#include "client/ctl/cli/command_line.h"

namespace gpurun {

void add_menu_commands(CommandLine& gpurunctl);

} // namespace gpurun
