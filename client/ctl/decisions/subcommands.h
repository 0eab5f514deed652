#pragma once

#include "base/report.h"
#include "client/ctl/cli/command_line.h"

namespace gpurun {

void add_explain_command(CommandLine& gpurunctl);
void add_rule_commands(CommandLine& gpurunctl);
void add_learning_commands(CommandLine& gpurunctl);
void add_decision_worker(CommandLine& gpurunctl);

// Reports `error` and gives `status`, for an error that has a status of its own.
inline int report_with_status(const Error& error, int status) {
    report_line(error.message);
    return status;
}

} // namespace gpurun
