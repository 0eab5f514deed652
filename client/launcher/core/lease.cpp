#include "client/launcher/core/lease.h"

#include "base/files.h"
#include "base/paths.h"
#include "machine/nvidia.h"
#include "wire/channel.h"

#include <fcntl.h>

namespace gpurun {
namespace {

constexpr std::chrono::milliseconds answer_time{50};
constexpr std::chrono::seconds driver_load_time{30};
// Clear of the descriptors that shell scripts pick by number.
constexpr int lowest_lease_descriptor = 50;

Result<Channel> send_to_daemon(const Environment& environment, const Json& request) {
    auto channel = connect_to_daemon(environment);
    if (channel)
        std::ignore = channel->send(request);
    return channel;
}

} // namespace

Result<> take_lease(const Gpu& gpu, const Command& command) {
    const auto channel = send_to_daemon(
        command.environment,
        {{"call", "lease"}, {"gpu", gpu.address}, {"program", base_name(command.argv.front())}});
    const auto answer = channel ? channel->receive(Clock::now() + answer_time) : fail(channel.error());
    if (!answer)
        return fail(answer.error());
    fcntl(answer->descriptor.get(), F_DUPFD, lowest_lease_descriptor);
    return {};
}

bool must_request_nvidia_driver(const Snapshot& machine, bool for_compute, const Environment& environment) {
    return !nvidia_is_ready(machine, for_compute) ||
           path_exists(runtime_directory(environment) + "/switching");
}

Result<> request_nvidia_driver(const Environment& environment, bool patient) {
    const auto channel = send_to_daemon(environment, {{"call", "load-driver"}});
    auto answer = channel ? channel->receive(Clock::now() + (patient ? driver_load_time : answer_time))
                          : fail(channel.error());
    if (answer)
        answer = channel->receive(Clock::now() + driver_load_time);
    if (!answer)
        return fail(answer.error());
    return {};
}

} // namespace gpurun
