#pragma once

#include "daemon/core/daemon.h"
#include "daemon/jobs/helper.h"

namespace gpurun {

// Whether a helper that has the NVIDIA driver open could cost some card its sleep.
bool helpers_cost_sleep(const Daemon& daemon);

// CUDA starts faster while another process has called cuInit. This keeps such a process from the start of a
// CUDA program until a while after the last one has ended.
class Warmth {
public:
    explicit Warmth(Daemon& daemon);

    // Lasts until the process `user` ends.
    void keep_for(pid_t user);
    bool active() const { return helper_.running(); }

    // Called when the helper has been let go.
    std::function<void()> on_cold = [] {};

private:
    struct User {
        UniqueFd process;
        Watch watch;
    };

    bool wanted() const;
    void cool_down_if_unused();

    Daemon& daemon_;
    Helper helper_;
    std::map<pid_t, User> users_;
    Watch expiry_;
    Clock::time_point next_attempt_;
};

} // namespace gpurun
