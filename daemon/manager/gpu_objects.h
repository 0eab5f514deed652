#pragma once

#include "bus/bus.h"
#include "daemon/core/daemon.h"

namespace gpurun {

inline constexpr const char* manager_path = "/org/gpurun/Manager1";
inline constexpr const char* manager_interface = "org.gpurun.Manager1";

// "/" for none.
std::string object_path(const Gpu* gpu);

// Keeps one org.gpurun.Gpu1 object on the bus for each GPU.
class GpuObjects {
public:
    struct Object {
        Daemon& daemon;
        Gpu gpu;
        Slot slot;
    };

    explicit GpuObjects(Daemon& daemon);
    GpuObjects(const GpuObjects&) = delete;

private:
    void synchronize();
    void announce_use(const std::string& address);

    Daemon& daemon_;
    std::map<std::string, Object> objects_;
    std::set<std::string> unannounced_;
    Watch announcement_;
};

} // namespace gpurun
