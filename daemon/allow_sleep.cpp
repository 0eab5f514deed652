#include "daemon/allow_sleep.h"

#include "base/files.h"
#include "base/paths.h"
#include "daemon/core/daemon.h"
#include "machine/discover.h"

namespace gpurun {

Result<> allow_cards_to_sleep() {
    const Snapshot machine = discover_gpus();
    const std::string records = power_records(runtime_directory(Environment::current()));
    Result<> outcome;
    for (const Gpu& gpu : machine.gpus) {
        if (!machine.manages_power_of(gpu))
            continue;
        Strings functions = sibling_functions(gpu);
        if (!path_exists(records + "/" + gpu.address)) // The daemon is holding it, and will hand it back.
            functions.push_back(gpu.sysfs_path);
        for (const std::string& function : functions) {
            if (link_target(function + "/driver").contains("vfio") || read_power(function).control != "on")
                continue;
            if (auto written = write_attribute(function + "/power/control", "auto\n"); !written)
                outcome = std::move(written);
        }
    }
    return outcome;
}

} // namespace gpurun
