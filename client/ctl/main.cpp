#include "client/ctl/cuda/commands.h"
#include "client/ctl/decisions/commands.h"
#include "client/ctl/desktop/commands.h"
#include "client/ctl/diagnosis/commands.h"
#include "client/ctl/jobs/commands.h"
#include "client/ctl/overview/commands.h"
#include "client/ctl/switching/commands.h"

int main(int argc, char** argv) {
    using namespace gpurun;
    CommandLine gpurunctl("gpurunctl", "Show and control which GPU runs what.");
    add_overview_commands(gpurunctl);
    add_decisions_commands(gpurunctl);
    add_diagnosis_commands(gpurunctl);
    add_jobs_commands(gpurunctl);
    add_cuda_commands(gpurunctl);
    add_desktop_commands(gpurunctl);
    add_switching_commands(gpurunctl);
    return gpurunctl.run(Strings(argv + 1, argv + argc));
}
