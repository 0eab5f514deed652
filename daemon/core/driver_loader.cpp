#include "daemon/core/driver_loader.h"

#include "base/files.h"
#include "daemon/core/log.h"
#include "machine/discover.h"

namespace gpurun {

Result<> load_nvidia_driver() {
    // A blacklisted driver is the administrator's choice, which nvidia-modprobe would override.
    if (!path_exists("/sys/module/nvidia"))
        std::ignore = run_tool({"modprobe", "--use-blacklist", "--all", "nvidia", "nvidia_drm"});
    Strings make_nodes{"nvidia-modprobe", "-c", "255"};
    for (const Gpu& gpu : discover_gpus().gpus)
        if (gpu.uses_nvidia_driver())
            make_nodes.insert(make_nodes.end(), {"-c", std::to_string(gpu.index)});
    if (make_nodes.size() == 3)
        return fail("NVIDIA's driver did not load");
    if (auto made = run_tool(make_nodes); !made)
        return made;
    return run_tool({"nvidia-modprobe", "-u", "-c", "0"});
}

DriverLoader::DriverLoader(const EventLoop& loop, Inventory& inventory) : inventory_(inventory) {
    bring_up = [&loop](const Done& done) {
        const bool is_service = Environment::current().get("NOTIFY_SOCKET").has_value();
        loop.in_background(
            [is_service] {
                return is_service ? run_tool({"systemctl", "start", "gpurun-nvidia.service"})
                                  : load_nvidia_driver();
            },
            done);
    };
}

void DriverLoader::load(Done done) {
    waiting_.push_back(std::move(done));
    if (waiting_.size() > 1)
        return;
    bring_up([this](const Result<>& result) {
        if (!result)
            log_message(LOG_WARNING, "cannot bring up NVIDIA's driver: " + result.error().message);
        inventory_.refresh();
        for (const Done& waiter : std::exchange(waiting_, {}))
            waiter(result);
    });
}

} // namespace gpurun
