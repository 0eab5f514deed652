#include "client/ctl/overview/status.h"

#include "client/ctl/diagnosis/look.h"
#include "client/ctl/overview/gpu_listing.h"
#include "client/ctl/overview/programs.h"
#include "diagnosis/sleep.h"
#include "names/names.h"
#include "wire/channel.h"

#include <algorithm>

namespace gpurun {
namespace {

struct Status {
    Snapshot machine;
    bool daemon_running = false;
    std::vector<LaunchedProgram> programs;
    Strings cannot_sleep; // By GPU index; empty for those that can.
};

Status read_status() {
    Status status{.machine = describe_machine()};
    const Activity activity = look_at_activity(status.machine);
    status.daemon_running = activity.daemon_running;
    const auto leases = activity.daemon_running ? ask_daemon({{"call", "leases"}}) : fail("no daemon");
    status.programs = launched_programs(leases ? leases->at("leases") : Json::array(), activity.holders);
    for (const Gpu& gpu : status.machine.gpus)
        status.cannot_sleep.push_back(
            why_it_cannot_sleep(gpu, status.machine, std::ranges::contains(activity.held, gpu.address)));
    return status;
}

Json status_json(const Status& status) {
    Json document = machine_json(status.machine);
    for (const Gpu& gpu : status.machine.gpus) {
        const std::string& reason = status.cannot_sleep[gpu.index];
        document["gpus"][gpu.index]["cannot_sleep"] = reason.empty() ? Json() : Json(reason);
    }
    document["daemon"] = status.daemon_running;
    Json& programs = document["programs"] = Json::array();
    for (const LaunchedProgram& program : status.programs)
        programs.push_back({{"pid", program.pid},
                            {"uid", program.uid},
                            {"name", program.name},
                            {"given", program.given},
                            {"uses", program.used}});
    return document;
}

std::string name_gpus_at(const std::set<std::string>& addresses, const Snapshot& machine) {
    Strings names;
    for (const std::string& address : addresses) {
        const Gpu* gpu = machine.find(address);
        names.push_back(gpu == nullptr ? address
                                       : formatted("GPU {} ({})", gpu->index, to_string(gpu->kind)));
    }
    return names.empty() ? "-" : join(names, ", ");
}

void print_programs(const Status& status) {
    if (status.programs.empty())
        return print_line("No program started by gpurun is using a GPU.", Style::dim);
    Table table({"PID", "PROGRAM", "GIVEN", "USES"});
    for (const LaunchedProgram& program : status.programs)
        table.add({std::to_string(program.pid),
                   program.name.empty() ? formatted("(user {})", program.uid) : program.name,
                   name_gpus_at(program.given, status.machine),
                   {name_gpus_at(program.used, status.machine),
                    std::ranges::includes(program.given, program.used) ? Style::plain : Style::warning}});
    table.print();
}

void print_status(const Status& status) {
    print_gpus(status.machine);
    print_line();
    print_programs(status);
    for (const Gpu& gpu : status.machine.gpus)
        if (const std::string& reason = status.cannot_sleep[gpu.index]; !reason.empty())
            print_line(
                formatted("GPU {} cannot sleep: {}. 'gpurunctl why' has the remedy.", gpu.index, reason),
                Style::warning);
    if (!status.daemon_running && status.machine.hybrid())
        print_line("gpurund is not running, so a card wakes only once a program opens it.", Style::dim);
}

} // namespace

Result<int> show_status(Format format) {
    const Status status = read_status();
    if (format == Format::json)
        print_json(status_json(status));
    else
        print_status(status);
    return 0;
}

} // namespace gpurun
