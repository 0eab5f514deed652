#include "client/ctl/decisions/commands.h"

#include "client/ctl/decisions/subcommands.h"

namespace gpurun {

void add_decisions_commands(CommandLine& gpurunctl) {
    add_explain_command(gpurunctl);
    add_rule_commands(gpurunctl);
    add_learning_commands(gpurunctl);
    add_decision_worker(gpurunctl);
}

} // namespace gpurun
