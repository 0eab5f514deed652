#pragma once

#include "client/ctl/cli/command_line.h"

namespace gpurun {

// `gpurunctl complete -- WORD...` serves the scripts in data/completions. The last word is the unfinished
// one. It prints candidates as "WORD<tab>DESCRIPTION", or one request for the shell's own completion:
// ":files", ":directories", ":programs", or ":command N" for another command that begins at word N, from 0.
void add_completion_command(CommandLine& gpurunctl);

} // namespace gpurun
