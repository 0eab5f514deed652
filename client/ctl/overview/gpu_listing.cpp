#include "client/ctl/overview/gpu_listing.h"

#include <sys/utsname.h>

namespace gpurun {
namespace {

Json gpu_json(const Gpu& gpu) {
    Json connectors = Json::array();
    for (const Connector& connector : gpu.connectors)
        connectors.push_back(
            {{"name", connector.name}, {"connected", connector.connected}, {"enabled", connector.enabled}});
    Strings nodes = gpu.nodes;
    if (gpu.nvidia_minor)
        nodes.push_back(formatted("/dev/nvidia{}", *gpu.nvidia_minor));
    return {{"index", gpu.index},
            {"pci", gpu.address},
            {"id", gpu.on_pci ? Json(gpu.pci_id()) : Json()},
            {"name", gpu.name},
            {"kind", to_string(gpu.kind)},
            {"default", gpu.is_default},
            {"drives_display", gpu.drives_display()},
            {"external", gpu.external},
            {"usable", gpu.usable()},
            {"driver", gpu.driver},
            {"uuid", gpu.uuid.empty() ? Json() : Json(gpu.uuid)},
            {"power", gpu.power.status.empty() ? "unknown" : gpu.power.status},
            {"power_state", gpu.power.state},
            {"power_control", gpu.power.control},
            {"nodes", nodes},
            {"connectors", connectors}};
}

Table::Cell power_cell(const PowerReading& power) {
    if (power.asleep())
        return {power.state.empty() ? "asleep" : formatted("asleep ({})", power.state), Style::good};
    if (power.status == "error")
        return {"error", Style::bad};
    return power.status == "active" ? "awake" : power.status == "resuming" ? "waking" : "-";
}

std::string screens_of(const Gpu& gpu) {
    Strings screens;
    for (const Connector& connector : gpu.connectors)
        if (connector.connected)
            screens.push_back(connector.name);
    return screens.empty() ? "-" : join(screens, ", ");
}

} // namespace

Json machine_json(const Snapshot& machine) {
    utsname system{};
    uname(&system);
    Json gpus = Json::array();
    for (const Gpu& gpu : machine.gpus)
        gpus.push_back(gpu_json(gpu));
    return {{"host", system.nodename}, {"gpus", gpus}};
}

void print_gpus(const Snapshot& machine) {
    if (machine.gpus.empty())
        return print_line("This machine has no GPU.");
    Table table({"GPU", "NAME", "KIND", "ADDRESS", "DRIVER", "POWER", "SCREENS"});
    for (const Gpu& gpu : machine.gpus)
        table.add({std::to_string(gpu.index),
                   gpu.name,
                   formatted("{}{}{}", to_string(gpu.kind), gpu.external ? ", external" : "",
                             gpu.is_default ? ", default" : ""),
                   gpu.address,
                   {gpu.driver.empty() ? "none" : gpu.driver, gpu.usable() ? Style::plain : Style::warning},
                   power_cell(gpu.power),
                   screens_of(gpu)});
    table.print();
}

} // namespace gpurun
