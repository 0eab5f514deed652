#include "client/ctl/desktop/commands.h"

namespace gpurun {

void add_desktop_commands(CommandLine& /*gpurunctl*/) {}

} // namespace gpurun
