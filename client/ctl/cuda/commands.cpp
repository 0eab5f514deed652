#include "client/ctl/cuda/commands.h"

namespace gpurun {

void add_cuda_commands(CommandLine& /*gpurunctl*/) {}

} // namespace gpurun
