#include "client/ctl/overview/commands.h"

#include "client/ctl/overview/gpu_listing.h"
#include "client/ctl/overview/status.h"
#include "names/names.h"

namespace gpurun {

void add_overview_commands(CommandLine& gpurunctl) {
    gpurunctl.subcommand("status", "Show the GPUs, and which one each launched program uses")
        .action(show_status);
    gpurunctl.subcommand("list", "List the GPUs, without waking them").action([](Format format) {
        if (format == Format::json)
            print_json(machine_json(describe_machine()));
        else
            print_gpus(describe_machine());
        return Result<int>(0);
    });
}

} // namespace gpurun
