#pragma once

#include "daemon/core/driver_loader.h"
#include "daemon/core/leases.h"
#include "daemon/core/log.h"
#include "daemon/core/server.h"

#include <systemd/sd-bus.h>

namespace gpurun {

// What the daemon's features share.
struct Daemon {
    // Without a runtime directory it is a user's embedded daemon, which changes nothing about the machine.
    Daemon(EventLoop event_loop, std::string directory);
    Daemon(const Daemon&) = delete;

    bool embedded() const { return runtime_directory.empty(); }
    // Gives the warnings, which it also logs.
    Strings reload_settings();

    EventLoop loop;
    const std::string runtime_directory;
    Settings settings;
    Inventory inventory;
    PowerKeeper power;
    DriverLoader drivers;
    Leases leases;
    Server server;
    Handle<sd_bus, sd_bus_flush_close_unref> bus; // Null when there is no system bus.

    Listeners<> settings_changed;
    Listeners<> resumed; // From system suspend.
};

// A part of the daemon that registers its handlers when it is made, and lives until the loop has ended.
class Feature {
public:
    Feature() = default;
    Feature(const Feature&) = delete;
    virtual ~Feature() = default;
};

// Where the cards that are forced on are recorded.
std::string power_records(const std::string& runtime_directory);

} // namespace gpurun
