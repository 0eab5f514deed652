#include "client/launcher/jobs/daemon_link.h"

#include "jobs/connect.h"

namespace gpurun {

Result<> DaemonLink::open(const Json& request) {
    auto channel = connect_to_daemon(environment_);
    if (!channel && Clock::now() < system_daemon_due_)
        return fail(Error{channel.error().message, EAGAIN});
    to_system_daemon_ = channel.has_value();
    if (!channel)
        channel = connect_or_start_daemon(environment_);
    if (!channel)
        return fail(channel.error());
    std::ignore = channel->send(request); // A refused connection says why in its answer.
    replaced_ = std::exchange(channel_, std::move(*channel));
    return {};
}

void DaemonLink::hang_up() {
    for (const auto* connection : {&channel_, &replaced_})
        if (*connection)
            shutdown((*connection)->fd(), SHUT_RDWR);
}

void DaemonLink::lost() {
    constexpr std::chrono::seconds time_to_restart{10};
    hang_up();
    channel_.reset();
    if (to_system_daemon_)
        system_daemon_due_ = Clock::now() + time_to_restart;
}

} // namespace gpurun
