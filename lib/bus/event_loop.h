#pragma once

#include "base/process.h"

#include <systemd/sd-event.h>

#include <functional>

namespace gpurun {

// A registered callback. Destroying it cancels the callback, which may do that itself.
using Watch = Handle<sd_event_source, sd_event_source_disable_unref>;

class EventLoop {
public:
    using Callback = std::function<void()>;

    static Result<EventLoop> create();
    sd_event* get() const { return event_.get(); }

    // These give an empty Watch when the kernel refuses. The descriptor must outlive its Watch.
    [[nodiscard]] Watch on_readable(int fd, Callback callback) const;
    [[nodiscard]] Watch after(Clock::duration delay, Callback callback) const;
    // Blocks the signal, so call it before any thread starts.
    [[nodiscard]] Watch on_signal(int signal, Callback callback) const;

    // Runs blocking `work` on a thread of its own, which must share no data with the loop; then `done` on the
    // loop.
    void in_background(std::function<Result<>()> work, const std::function<void(Result<>)>& done) const;

    int run() const { return sd_event_loop(get()); }
    void quit(int status = 0) const { sd_event_exit(get(), status); }

private:
    Handle<sd_event, sd_event_unref> event_;
};

} // namespace gpurun
