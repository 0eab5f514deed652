#include "tests/simulator/simulation.h"

#include "base/files.h"
#include "tests/simulator/machine_file.h"
#include "wire/channel.h"

#include <sys/stat.h>

namespace gpurun {
namespace {

// The system bus's own defaults, with gpurun's policy files, except that whoever simulates may own names.
constexpr std::string_view bus_configuration = R"(<busconfig>
  <listen>unix:path={0}</listen>
  <auth>EXTERNAL</auth>
  <limit name="max_connections_per_user">100000</limit>
  <policy context="default">
    <allow user="*"/>
    <allow send_type="signal"/>
    <allow send_requested_reply="true" send_type="method_return"/>
    <allow send_requested_reply="true" send_type="error"/>
    <allow receive_type="*"/>
    <allow send_destination="org.freedesktop.DBus"/>
  </policy>
  <policy user="{1}">
    <allow own="*"/>
    <allow send_type="method_call"/>
  </policy>
  <includedir>{2}</includedir>
</busconfig>
)";

void prepend(Environment& environment, std::string_view name, const std::string& entry) {
    const std::string rest = environment.value(name);
    environment.set(name, rest.empty() ? entry : entry + ":" + rest);
}

} // namespace

Simulation::Simulation(const std::string& machine, WithDaemon with_daemon) {
    for (const SimulatedGpu& gpu : hardware_.add_machine(must(read_machine_file(machine)))) {
        kernel_.manage(gpu);
        gpus_[gpu.address] = gpu;
    }
    chmod(path().c_str(), 0755);
    start_bus();
    enter(environment);
    prepend(environment, "PATH", path("bin"));
    if (with_daemon == WithDaemon::yes)
        start_daemon();
}

void Simulation::enter(Environment& outside) const {
    prepend(outside, "PATH", build_path("bin") + ":" + build_path("stand-in"));
    prepend(outside, "LD_LIBRARY_PATH", build_path("stand-in"));
    prepend(outside, "LD_PRELOAD", "libumockdev-preload.so.0");
    outside.set("UMOCKDEV_DIR", testbed.root());
    outside.set("GPURUN_SYSTEM_ROOT", testbed.root());
    outside.set("GPURUN_STAND_IN_DIR", testbed.root() + "/stand-in");
    outside.set("GPURUN_RUNTIME_DIR", path("run"));
    outside.set("DBUS_SYSTEM_BUS_ADDRESS", "unix:path=" + path("bus"));
}

void Simulation::start_bus() {
    const std::string configuration =
        write("bus.conf", formatted(bus_configuration, path("bus"), geteuid(), source_path("data/bus")));
    bus_.emplace(command(
        {"dbus-daemon", "--nofork", "--nosyslog", "--print-address", "--config-file", configuration}));
    if (!eventually([&] { return bus_->output().contains("guid="); }))
        throw std::runtime_error("dbus-daemon did not start: " + bus_->output());
}

void Simulation::start_daemon(const Strings& options) {
    Strings argv{"gpurund"};
    argv.insert(argv.end(), options.begin(), options.end());
    daemon_.emplace(command(argv));
    const auto answers = [&] {
        const auto channel = connect_to_daemon(environment);
        return channel && channel->send({{"call", "leases"}}) &&
               channel->receive(Clock::now() + std::chrono::seconds(30));
    };
    if (!eventually(answers))
        throw std::runtime_error("gpurund did not start: " + daemon_->output());
}

int Simulation::stop_daemon(int signal) {
    kill(daemon().pid(), signal);
    return daemon().wait();
}

void Simulation::plug(const Json& gpu) {
    const SimulatedGpu added = hardware_.add_gpu(gpu);
    kernel_.manage(added);
    gpus_[added.address] = added;
    testbed.send_uevent("add", added.sysfs_path.substr(4), "pci");
}

void Simulation::unplug(const std::string& address) {
    kernel_.forget(address);
    hardware_.remove_gpu(gpus_.at(address));
    testbed.send_uevent("remove", gpus_.at(address).sysfs_path.substr(4), "pci");
}

std::string Simulation::attribute(const std::string& address, const std::string& name) const {
    return read_attribute(formatted("{}/sys/bus/pci/devices/{}/{}", testbed.root(), address, name));
}

} // namespace gpurun
