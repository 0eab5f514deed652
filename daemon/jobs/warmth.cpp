#include "daemon/jobs/warmth.h"

#include "jobs/card_facts.h"
#include "machine/discover.h"

#include <algorithm>

namespace gpurun {
namespace {

constexpr size_t most_warm_users = 256;
constexpr std::chrono::seconds pause_after_failed_start{30};

} // namespace

// The driver opens every card, whichever are visible, so one card that can sleep speaks for all.
bool helpers_cost_sleep(const Daemon& daemon) {
    return daemon.settings.power.switch_off ||
           std::ranges::any_of(daemon.inventory.snapshot().gpus, [&](Gpu gpu) {
               if (!gpu.uses_nvidia_driver())
                   return false;
               gpu.power = read_power(gpu.sysfs_path);
               return daemon.power.may_be_held(gpu.address) || can_runtime_suspend(gpu);
           });
}

Warmth::Warmth(Daemon& daemon) : daemon_(daemon), helper_(daemon.loop) {
    daemon.drivers.unloading.add([this] { helper_.stop_and_wait(); });
}

bool Warmth::wanted() const {
    const Warm setting = daemon_.settings.jobs.warm;
    return setting == Warm::always || (setting == Warm::automatic && !helpers_cost_sleep(daemon_));
}

void Warmth::keep_for(pid_t user) {
    if (!helper_.running()) {
        if (Clock::now() < next_attempt_ || !wanted())
            return;
        const auto give_up = [this] {
            next_attempt_ = Clock::now() + pause_after_failed_start;
            on_cold();
        };
        if (const auto started = helper_.start("cuda-warm", [](std::string_view) {}, give_up); !started)
            return log_message(LOG_WARNING, started.error().message);
    }
    if (auto process = open_pidfd(user);
        process && users_.size() < most_warm_users && !users_.contains(user)) {
        Watch watch = daemon_.loop.on_readable(process->get(), [this, user] {
            users_.erase(user);
            cool_down_if_unused();
        });
        users_.emplace(user, User{std::move(*process), std::move(watch)});
    }
    cool_down_if_unused();
}

void Warmth::cool_down_if_unused() {
    expiry_.reset();
    if (users_.empty() && helper_.running())
        expiry_ = daemon_.loop.after(daemon_.settings.jobs.warm_time, [this] {
            helper_.stop();
            on_cold();
        });
}

} // namespace gpurun
