#include "client/ctl/overview/commands.h"

namespace gpurun {

void add_overview_commands(CommandLine& /*gpurunctl*/) {}

} // namespace gpurun
