#include "daemon/switcheroo/switcheroo.h"

#include "base/process.h"
#include "daemon/switcheroo/gpu_list.h"

#include <array>

namespace gpurun {
namespace {

constexpr const char* switcheroo_name = "net.hadess.SwitcherooControl";
constexpr const char* switcheroo_path = "/net/hadess/SwitcherooControl";

int append_switcheroo_gpu(sd_bus_message* reply, const SwitcherooGpu& gpu) {
    int status = 0;
    const auto step = [&](int result) { status = std::min(status, result); };
    step(sd_bus_message_open_container(reply, 'a', "{sv}"));
    step(sd_bus_message_append(reply, "{sv}", "Name", "s", gpu.name.c_str()));
    step(sd_bus_message_open_container(reply, 'e', "sv"));
    step(sd_bus_message_append(reply, "s", "Environment"));
    step(sd_bus_message_open_container(reply, 'v', "as"));
    step(sd_bus_message_append_strv(reply, c_array(gpu.environment).data()));
    step(sd_bus_message_close_container(reply));
    step(sd_bus_message_close_container(reply));
    step(sd_bus_message_append(reply, "{sv}", "Default", "b", int{gpu.is_default}));
    step(sd_bus_message_append(reply, "{sv}", "Discrete", "b", int{gpu.discrete}));
    step(sd_bus_message_close_container(reply));
    return status;
}

int get_switcheroo_property(sd_bus* /*bus*/, const char* /*path*/, const char* /*interface*/,
                            const char* name, sd_bus_message* reply, void* inventory,
                            sd_bus_error* /*error*/) {
    const auto gpus = list_switcheroo_gpus(static_cast<Inventory*>(inventory)->snapshot());
    if (name == std::string_view("HasDualGpu"))
        return sd_bus_message_append(reply, "b", int{gpus.size() >= 2});
    if (name == std::string_view("NumGPUs"))
        return sd_bus_message_append(reply, "u", static_cast<uint32_t>(gpus.size()));
    int status = sd_bus_message_open_container(reply, 'a', "a{sv}");
    for (const SwitcherooGpu& gpu : gpus)
        status = std::min(status, append_switcheroo_gpu(reply, gpu));
    return std::min(status, sd_bus_message_close_container(reply));
}

const std::array<sd_bus_vtable, 5> switcheroo_vtable{{
    SD_BUS_VTABLE_START(0),
    SD_BUS_PROPERTY("HasDualGpu", "b", get_switcheroo_property, 0, SD_BUS_VTABLE_PROPERTY_EMITS_CHANGE),
    SD_BUS_PROPERTY("NumGPUs", "u", get_switcheroo_property, 0, SD_BUS_VTABLE_PROPERTY_EMITS_CHANGE),
    SD_BUS_PROPERTY("GPUs", "aa{sv}", get_switcheroo_property, 0, SD_BUS_VTABLE_PROPERTY_EMITS_CHANGE),
    SD_BUS_VTABLE_END,
}};

struct Switcheroo : Feature {
    Handle<sd_bus_slot, sd_bus_slot_unref> object;
};

} // namespace

std::unique_ptr<Feature> start_switcheroo(Daemon& daemon) {
    sd_bus* bus = daemon.bus.get();
    if (bus == nullptr)
        return nullptr;
    auto feature = std::make_unique<Switcheroo>();
    int status = sd_bus_add_object_vtable(bus, Out(feature->object), switcheroo_path, switcheroo_name,
                                          switcheroo_vtable.data(), &daemon.inventory);
    // Waiting in the queue leaves the name to switcheroo-control for as long as that runs.
    if (status >= 0)
        status = sd_bus_request_name(bus, switcheroo_name, SD_BUS_NAME_QUEUE | SD_BUS_NAME_ALLOW_REPLACEMENT);
    if (status < 0)
        log_message(LOG_WARNING, formatted("cannot serve {}, so menus may offer no choice of GPU: {}",
                                           switcheroo_name, std::strerror(-status)));
    else if (status == 0)
        log_message(LOG_INFO, formatted("another service has {}; standing aside", switcheroo_name));
    daemon.inventory.changed.add([bus](const Snapshot& /*before*/) {
        sd_bus_emit_properties_changed(bus, switcheroo_path, switcheroo_name, "HasDualGpu", "NumGPUs", "GPUs",
                                       nullptr);
    });
    return feature;
}

} // namespace gpurun
