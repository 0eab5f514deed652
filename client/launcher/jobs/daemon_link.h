#pragma once

#include "wire/channel.h"

namespace gpurun {

// A job's connection to its daemon, which can be restarted or killed at any time.
class DaemonLink {
public:
    explicit DaemonLink(Environment environment) : environment_(std::move(environment)) {}

    // Sends `request` on a new connection. While the system daemon may be restarting, fails with EAGAIN.
    Result<> open(const Json& request);
    // Tells the daemon at once, although other processes have the descriptor too.
    void hang_up();
    void lost();

    // Null between connections.
    const Channel* channel() const { return channel_ ? &*channel_ : nullptr; }

private:
    Environment environment_;
    std::optional<Channel> channel_;
    std::optional<Channel> replaced_; // Closing it would end the job, if the daemon saw that first.
    bool to_system_daemon_ = false;
    Clock::time_point system_daemon_due_;
};

} // namespace gpurun
