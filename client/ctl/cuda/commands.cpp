#include "client/ctl/cuda/commands.h"

#include "client/ctl/cuda/helpers.h"

namespace gpurun {

void add_cuda_commands(CommandLine& gpurunctl) {
    add_cuda_helpers(gpurunctl);
}

} // namespace gpurun
