#include "daemon/core/inventory.h"

#include "daemon/core/log.h"
#include "machine/discover.h"
#include "machine/nvidia.h"
#include "names/names.h"

#include <malloc.h>

#include <algorithm>

namespace gpurun {
namespace {

bool same_but_for_power(Gpu a, const Gpu& b) {
    a.power = b.power;
    return a == b;
}

void log_missing_from(const Snapshot& other, const Snapshot& machine, std::string_view event) {
    for (const Gpu& gpu : machine.gpus)
        if (other.find(gpu.address) == nullptr)
            log_message(LOG_INFO,
                        formatted("{} {} ({}, {})", event, gpu.address, gpu.name, to_string(gpu.kind)),
                        {"GPURUN_GPU=" + gpu.address});
}

} // namespace

Inventory::Inventory(std::string runtime_directory) : runtime_directory_(std::move(runtime_directory)) {}

Result<> Inventory::follow_hotplug(const EventLoop& loop) {
    const auto on_event = [](sd_device_monitor*, sd_device*, void* self) {
        static_cast<Inventory*>(self)->refresh();
        return 0;
    };
    int status = sd_device_monitor_new(Out(monitor_));
    for (const char* subsystem : {"pci", "drm"})
        if (status >= 0)
            status = sd_device_monitor_filter_add_match_subsystem_devtype(monitor_.get(), subsystem, nullptr);
    if (status >= 0)
        status = sd_device_monitor_attach_event(monitor_.get(), loop.get());
    if (status >= 0)
        status = sd_device_monitor_start(monitor_.get(), on_event, this);
    if (status < 0)
        return fail_errno(-status, "cannot follow udev, so added and removed GPUs will be noticed late");
    // A card that is added must be seen before a request that was sent after it.
    sd_event_source_set_priority(sd_device_monitor_get_event_source(monitor_.get()),
                                 SD_EVENT_PRIORITY_IMPORTANT);
    return {};
}

void Inventory::refresh() {
    Snapshot machine = discover_gpus();
    for (Gpu& gpu : machine.gpus)
        if (const Gpu* known = snapshot_.find(gpu.address);
            known != nullptr && known->pci_id() == gpu.pci_id())
            gpu.name = known->name;
    if (!runtime_directory_.empty())
        remember_nvidia_identities(machine, runtime_directory_);
    identify_nvidia_gpus(machine, runtime_directory_);
    if (std::ranges::contains(machine.gpus, "", &Gpu::name)) {
        name_gpus(machine);
        malloc_trim(0); // libpci may just have read, and freed, all of pci.ids.
    }

    const Snapshot before = std::exchange(snapshot_, std::move(machine));
    log_missing_from(before, snapshot_, "found");
    log_missing_from(snapshot_, before, "lost");
    if (!std::ranges::equal(before.gpus, snapshot_.gpus, same_but_for_power))
        changed.notify(before);
}

const Gpu* Inventory::find(const std::string& address) {
    if (const Gpu* gpu = snapshot_.find(address); gpu == nullptr || !gpu->usable())
        refresh();
    return snapshot_.find(address);
}

} // namespace gpurun
