#include "client/launcher/isolation/isolation.h"

#include "base/files.h"
#include "base/paths.h"
#include "cache/cached_decision.h"
#include "holders/nodes.h"
#include "machine/discover.h"
#include "machine/nvidia.h"
#include "wire/channel.h"

#include <algorithm>
#include <array>

namespace gpurun {
namespace {

// Each has a service manager or a daemon run the program, outside our scope.
constexpr std::array escaping_launchers{
    "app2unit",      "distrobox",    "distrobox-enter", "docker", "flatpak",
    "flatpak-spawn", "gapplication", "machinectl",      "podman", "run0",
    "snap",          "systemd-run",  "toolbox",         "uwsm"};

Result<> check_stays_in_scope(const Command& command) {
    const auto escapes = [](std::string_view path) {
        return std::ranges::contains(escaping_launchers, base_name(path));
    };
    const Decision decision = decide_for_launch(command);
    if (decision.sandboxed || escapes(command.argv.front()) || escapes(decision.program))
        return fail("{} starts the program in another cgroup, where the limit would not hold",
                    command.argv.front());
    return {};
}

// Asks the cgroup's device filter without opening the node, which would wake the card.
int access_error(const GpuNode& node) {
    return access(node.path.c_str(), R_OK) == 0 ? 0 : errno;
}

// The filter acts on open(), and not on descriptors that are open already.
Result<> check_no_descriptor_on(const GpuNode& node) {
    for (const std::string& number : list_directory("/proc/self/fd"))
        if (struct stat file{}; stat(("/proc/self/fd/" + number).c_str(), &file) == 0 && node.is(file))
            return fail("the program would inherit descriptor {}, which is open on {}; close it", number,
                        node.path);
    return {};
}

Result<> enter_scope(const Strings& addresses, const Environment& environment) {
    const auto daemon = connect_to_daemon(environment);
    if (!daemon)
        return fail("it needs the system daemon: {}", daemon.error().message);
    if (auto sent = daemon->send({{"call", "isolate"}, {"gpus", addresses}}); !sent)
        return sent;
    if (const auto answer = daemon->receive(Clock::now() + std::chrono::minutes(1)); !answer)
        return fail(answer.error());
    return {};
}

Result<> isolate(const Strings& addresses, const Command& command) {
    if (auto stays = check_stays_in_scope(command); !stays)
        return stays;
    Snapshot machine = discover_gpus();
    identify_nvidia_gpus(machine, runtime_directory(command.environment));
    std::vector<GpuNode> withheld;
    for (const GpuNode& node : nodes_of(machine.gpus)) {
        if (!node.direct || node.path.starts_with("/dev/snd/"))
            continue;
        if (!std::ranges::contains(addresses, node.gpu->address))
            withheld.push_back(node);
        else if (access_error(node) == EPERM)
            return fail("{} is already withheld from this process", node.gpu->address);
    }
    for (const GpuNode& node : withheld)
        if (auto closed = check_no_descriptor_on(node); !closed)
            return closed;

    if (auto entered = enter_scope(addresses, command.environment); !entered)
        return entered;
    // systemd carries on without a word where the kernel has no device filter.
    for (const GpuNode& node : withheld)
        if (access_error(node) == 0)
            return fail("{} can still be opened; the kernel may lack CONFIG_CGROUP_BPF", node.path);
    return {};
}

} // namespace

Result<> isolate_to(const Strings& addresses, const Command& command) {
    if (const auto isolated = isolate(addresses, command); !isolated)
        return fail("cannot isolate: {}", isolated.error().message);
    return {};
}

} // namespace gpurun
