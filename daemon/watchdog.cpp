#include "daemon/watchdog.h"

#include <systemd/sd-daemon.h>

namespace gpurun {
namespace {

using Microseconds = std::chrono::microseconds;

// Restarts the watchdog's time; zero stops it.
void set_watchdog(Microseconds limit) {
    sd_notify(0, formatted("WATCHDOG_USEC={}", limit.count()).c_str());
}

} // namespace

int run_under_watchdog(const EventLoop& loop) {
    uint64_t configured = 0;
    if (sd_watchdog_enabled(0, &configured) <= 0)
        return loop.run();
    const Microseconds limit(configured);
    const Microseconds quiet_time = std::min<Microseconds>(limit / 4, std::chrono::seconds(1));
    std::optional<Clock::time_point> armed = Clock::now();
    while (sd_event_get_state(loop.get()) != SD_EVENT_FINISHED) {
        int pending = sd_event_prepare(loop.get());
        if (pending == 0)
            pending = sd_event_wait(loop.get(), armed ? quiet_time.count() : UINT64_MAX);
        if (pending == 0) {
            set_watchdog({});
            armed.reset();
        } else if (!armed || Clock::now() > *armed + limit / 4) {
            set_watchdog(limit);
            armed = Clock::now();
        }
        if (const int status = pending > 0 ? sd_event_dispatch(loop.get()) : pending; status < 0)
            return status;
    }
    return 0;
}

} // namespace gpurun
