#pragma once

#include "daemon/core/inventory.h"

namespace gpurun {

// Brings up NVIDIA's modules and nodes when they are missing. Requests that overlap share one attempt.
class DriverLoader {
public:
    using Done = std::function<void(const Result<>&)>;

    DriverLoader(const EventLoop& loop, Inventory& inventory);
    DriverLoader(const DriverLoader&) = delete;

    // `done` runs on the loop, after the inventory has been refreshed.
    void load(Done done);

    // What load() does. It must call its argument once, on the loop.
    std::function<void(Done)> bring_up;
    // Notified before the driver is unloaded, so that gpurun's own helpers let go of it.
    Listeners<> unloading;

private:
    Inventory& inventory_;
    std::vector<Done> waiting_;
};

// Blocks, and needs the right to load modules: this is what gpurun-nvidia.service runs.
Result<> load_nvidia_driver();

} // namespace gpurun
