#include "client/ctl/cuda/commands.h"

#include "client/ctl/cuda/helpers.h"
#include "client/ctl/cuda/selftest_command.h"
#include "client/ctl/cuda/topology_command.h"

namespace gpurun {

void add_cuda_commands(CommandLine& gpurunctl) {
    add_topology_command(gpurunctl);
    add_selftest_command(gpurunctl);
    add_cuda_helpers(gpurunctl);
}

} // namespace gpurun
