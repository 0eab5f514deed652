#pragma once

#include "tests/simulator/runtime_pm.h"
#include "tests/support/sandbox.h"

#include <csignal>

namespace gpurun {

enum class WithDaemon : bool { no, yes };

// A sandbox whose programs see a simulated machine, with its own system bus and gpurund.
class Simulation : public Sandbox {
public:
    // `machine` is a name in tests/machines, or a path.
    explicit Simulation(const std::string& machine, WithDaemon with_daemon = WithDaemon::yes);

    // Returns once it answers. It reads its settings from etc/ in the sandbox.
    void start_daemon(const Strings& options = {});
    // Gives its status.
    int stop_daemon(int signal = SIGTERM);
    Background& daemon() { return daemon_.value(); }

    // `gpu` is a [[gpu]] table.
    void plug(const Json& gpu);
    void unplug(const std::string& address);

    // A file in a PCI device's sysfs directory, such as power/control.
    std::string attribute(const std::string& address, const std::string& name) const;
    unsigned wakes(const std::string& address) { return kernel_.wakes(address); }

    // Sets what makes a program part of this simulation, leaving home and settings as they are.
    void enter(Environment& outside) const;

    Testbed testbed;

private:
    void start_bus();

    Hardware hardware_{testbed};
    RuntimePm kernel_{testbed};
    std::map<std::string, SimulatedGpu> gpus_;
    std::optional<Background> bus_;
    std::optional<Background> daemon_;
};

} // namespace gpurun
