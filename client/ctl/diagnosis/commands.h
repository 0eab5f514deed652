#pragma once

#include "client/ctl/cli/command_line.h"

namespace gpurun {

void add_diagnosis_commands(CommandLine& gpurunctl);

void add_why_command(CommandLine& gpurunctl);
void add_watch_command(CommandLine& gpurunctl);
void add_doctor_command(CommandLine& gpurunctl);
void add_record_command(CommandLine& gpurunctl);

} // namespace gpurun
