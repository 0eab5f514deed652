#pragma once

#include "daemon/core/daemon.h"
#include "daemon/wakes/wake_log.h"

namespace gpurun {

// Follows the discrete cards' wakes in a tracefs instance of its own. It has no timer.
class WakeTracer {
public:
    explicit WakeTracer(Daemon& daemon);
    WakeTracer(const WakeTracer&) = delete;
    ~WakeTracer();

    std::vector<Wake> recent() const { return log_.recent(); }
    // Why wakes go unnoted; empty when they do not.
    const std::string& error() const { return error_; }

private:
    void follow_inventory();
    void started(const Result<>& result, UniqueFd pipe);
    void read_events();

    Daemon& daemon_;
    const std::string instance_;
    Strings cards_;
    bool starting_ = false;
    bool made_instance_ = false;
    std::string error_ = "this machine is not hybrid";
    UniqueFd pipe_;
    Watch watch_;
    WakeLog log_;
};

} // namespace gpurun
