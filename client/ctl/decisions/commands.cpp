#include "client/ctl/decisions/commands.h"

namespace gpurun {

void add_decisions_commands(CommandLine& /*gpurunctl*/) {}

} // namespace gpurun
