#include "client/ctl/jobs/commands.h"

namespace gpurun {

void add_jobs_commands(CommandLine& /*gpurunctl*/) {}

} // namespace gpurun
