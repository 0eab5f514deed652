#pragma once

#include "base/owners.h"
#include "bus/event_loop.h"
#include "daemon/core/listeners.h"
#include "model/gpu.h"

#include <systemd/sd-device.h>

namespace gpurun {

// The machine's GPUs, with names. Power readings age at once, as the kernel announces no change: use
// read_power().
class Inventory {
public:
    explicit Inventory(std::string runtime_directory);
    Inventory(const Inventory&) = delete;

    Result<> follow_hotplug(const EventLoop& loop);

    // A refresh invalidates pointers into it.
    const Snapshot& snapshot() const { return snapshot_; }
    void refresh();
    // Refreshes before it gives up, since a caller may have seen the card before udev has told us.
    const Gpu* find(const std::string& address);

    // Given the snapshot as it was before. Not called for a change of power alone.
    Listeners<const Snapshot&> changed;

private:
    std::string runtime_directory_;
    Snapshot snapshot_;
    Handle<sd_device_monitor, sd_device_monitor_unref> monitor_;
};

} // namespace gpurun
