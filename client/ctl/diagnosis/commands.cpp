#include "client/ctl/diagnosis/commands.h"

namespace gpurun {

void add_diagnosis_commands(CommandLine& gpurunctl) {
    add_why_command(gpurunctl);
    add_watch_command(gpurunctl);
    add_doctor_command(gpurunctl);
    add_record_command(gpurunctl);
}

} // namespace gpurun
