#include "daemon/manager/gpu_objects.h"

#include "machine/discover.h"

#include <algorithm>
#include <array>

namespace gpurun {
namespace {

using Object = GpuObjects::Object;
constexpr const char* gpu_interface = "org.gpurun.Gpu1";

int append(sd_bus_message* reply, std::string_view text) {
    return sd_bus_message_append(reply, "s", std::string(text).c_str());
}

int append(sd_bus_message* reply, bool flag) {
    return sd_bus_message_append(reply, "b", int{flag});
}

int append(sd_bus_message* reply, unsigned number) {
    return sd_bus_message_append(reply, "u", number);
}

int append(sd_bus_message* reply, GpuKind kind) {
    return append(reply, to_string(kind));
}

int append(sd_bus_message* reply, const Strings& strings) {
    return append_strings(reply, strings);
}

int append(sd_bus_message* reply, const std::vector<Connector>& connectors) {
    sd_bus_message_open_container(reply, 'a', "(sb)");
    for (const Connector& connector : connectors)
        sd_bus_message_append(reply, "(sb)", connector.name.c_str(), int{connector.connected});
    return sd_bus_message_close_container(reply);
}

// `Read` is a member of Gpu, or a function of the Object.
template <auto Read>
int get(sd_bus*, const char*, const char*, const char*, sd_bus_message* reply, void* userdata,
        sd_bus_error*) {
    const Object& object = *static_cast<Object*>(userdata);
    if constexpr (std::is_member_pointer_v<decltype(Read)>)
        return append(reply, std::invoke(Read, object.gpu));
    else
        return append(reply, Read(object));
}

std::string power_status(const Object& object) {
    return read_power(object.gpu.sysfs_path).status;
}

std::string power_state(const Object& object) {
    return read_power(object.gpu.sysfs_path).state;
}

unsigned lease_count(const Object& object) {
    return object.daemon.leases.count_on(object.gpu.address);
}

bool held_on(const Object& object) {
    return object.daemon.power.is_held(object.gpu.address);
}

constexpr uint64_t announced = SD_BUS_VTABLE_PROPERTY_EMITS_CHANGE;
const sd_bus_vtable gpu_vtable[] = {
    SD_BUS_VTABLE_START(0),
    SD_BUS_PROPERTY("Address", "s", get<&Gpu::address>, 0, SD_BUS_VTABLE_PROPERTY_CONST),
    SD_BUS_PROPERTY("Index", "u", get<&Gpu::index>, 0, announced),
    SD_BUS_PROPERTY("Name", "s", get<&Gpu::name>, 0, announced),
    SD_BUS_PROPERTY("Kind", "s", get<&Gpu::kind>, 0, announced),
    SD_BUS_PROPERTY("Driver", "s", get<&Gpu::driver>, 0, announced),
    SD_BUS_PROPERTY("UUID", "s", get<&Gpu::uuid>, 0, announced),
    SD_BUS_PROPERTY("Default", "b", get<&Gpu::is_default>, 0, announced),
    SD_BUS_PROPERTY("DrivesDisplay", "b", get<&Gpu::drives_display>, 0, announced),
    SD_BUS_PROPERTY("External", "b", get<&Gpu::external>, 0, announced),
    SD_BUS_PROPERTY("Nodes", "as", get<&Gpu::nodes>, 0, announced),
    SD_BUS_PROPERTY("Connectors", "a(sb)", get<&Gpu::connectors>, 0, announced),
    SD_BUS_PROPERTY("Leases", "u", get<lease_count>, 0, announced),
    SD_BUS_PROPERTY("HeldOn", "b", get<held_on>, 0, announced),
    // The kernel announces no change of these, so they are read at each request.
    SD_BUS_PROPERTY("PowerStatus", "s", get<power_status>, 0, 0),
    SD_BUS_PROPERTY("PowerState", "s", get<power_state>, 0, 0),
    SD_BUS_VTABLE_END,
};

} // namespace

std::string object_path(const Gpu* gpu) {
    if (gpu == nullptr)
        return "/";
    std::string name = gpu->address;
    std::ranges::replace_if(name, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
    return formatted("{}/gpu/{}", manager_path, name);
}

GpuObjects::GpuObjects(Daemon& daemon) : daemon_(daemon) {
    synchronize();
    daemon.inventory.changed.add([this](const Snapshot&) { synchronize(); });
    daemon.power.changed.add([this](const std::string& address) { announce_use(address); });
    daemon.leases.acquired.add([this](const Lease& lease) { announce_use(lease.gpu); });
    daemon.leases.ended.add([this](const Lease& lease) { announce_use(lease.gpu); });
}

void GpuObjects::synchronize() {
    sd_bus* bus = daemon_.bus.get();
    const Snapshot& machine = daemon_.inventory.snapshot();
    std::erase_if(objects_, [&](const auto& entry) {
        const bool gone = machine.find(entry.first) == nullptr;
        if (gone)
            sd_bus_emit_object_removed(bus, object_path(&entry.second.gpu).c_str());
        return gone;
    });
    for (const Gpu& gpu : machine.gpus) {
        const std::string path = object_path(&gpu);
        Object& object = objects_.try_emplace(gpu.address, Object{daemon_, gpu}).first->second;
        if (!object.slot) {
            sd_bus_add_object_vtable(bus, Out(object.slot), path.c_str(), gpu_interface, gpu_vtable, &object);
            sd_bus_emit_object_added(bus, path.c_str());
        } else if (std::exchange(object.gpu, gpu) != gpu) {
            sd_bus_emit_properties_changed_strv(bus, path.c_str(), gpu_interface, nullptr);
        }
    }
}

// A moment later, so that a launch does not wait for the bus, and a burst of launches is one signal.
void GpuObjects::announce_use(const std::string& address) {
    constexpr std::chrono::milliseconds delay{10};
    if (unannounced_.empty())
        announcement_ = daemon_.loop.after(delay, [this] {
            for (const std::string& changed : std::exchange(unannounced_, {}))
                if (const Gpu* gpu = daemon_.inventory.snapshot().find(changed))
                    sd_bus_emit_properties_changed(daemon_.bus.get(), object_path(gpu).c_str(), gpu_interface,
                                                   "Leases", "HeldOn", nullptr);
        });
    unannounced_.insert(address);
}

} // namespace gpurun
