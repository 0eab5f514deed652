#include "client/ctl/diagnosis/commands.h"

namespace gpurun {

void add_diagnosis_commands(CommandLine& /*gpurunctl*/) {}

} // namespace gpurun
