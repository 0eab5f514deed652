#include "bus/event_loop.h"

#include "base/report.h"

#include <sys/eventfd.h>

#include <csignal>
#include <thread>

namespace gpurun {
namespace {

// sd-event keeps a source, and so its callback, alive while it is being dispatched.
template <typename... Ignored>
int dispatch(sd_event_source* /*source*/, Ignored... /*details*/, void* callback) {
    try {
        (*static_cast<EventLoop::Callback*>(callback))();
    } catch (const std::exception& error) {
        report("internal error: {}", error.what());
    }
    return 0;
}

Watch with_callback(Watch watch, EventLoop::Callback callback) {
    if (watch) {
        sd_event_source_set_userdata(watch.get(), new EventLoop::Callback(std::move(callback)));
        sd_event_source_set_destroy_callback(
            watch.get(), [](void* owned) { delete static_cast<EventLoop::Callback*>(owned); });
    }
    return watch;
}

struct BackgroundWork {
    UniqueFd finished{eventfd(0, EFD_CLOEXEC)};
    Result<> result;
    std::jthread thread; // Last, so that it is joined first.
};

} // namespace

Result<EventLoop> EventLoop::create() {
    EventLoop loop;
    if (const int status = sd_event_new(Out(loop.event_)); status < 0)
        return fail_errno(-status, "cannot create the event loop");
    return loop;
}

Watch EventLoop::on_readable(int fd, Callback callback) const {
    Watch watch;
    sd_event_add_io(get(), Out(watch), fd, EPOLLIN, dispatch<int, uint32_t>, nullptr);
    return with_callback(std::move(watch), std::move(callback));
}

Watch EventLoop::after(Clock::duration delay, Callback callback) const {
    constexpr uint64_t accuracy_us = 1000;
    const auto due = std::chrono::ceil<std::chrono::microseconds>((Clock::now() + delay).time_since_epoch());
    Watch watch;
    sd_event_add_time(get(), Out(watch), CLOCK_MONOTONIC, due.count(), accuracy_us, dispatch<uint64_t>,
                      nullptr);
    return with_callback(std::move(watch), std::move(callback));
}

Watch EventLoop::on_signal(int signal, Callback callback) const {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, signal);
    pthread_sigmask(SIG_BLOCK, &signals, nullptr);
    Watch watch;
    sd_event_add_signal(get(), Out(watch), signal, dispatch<const signalfd_siginfo*>, nullptr);
    return with_callback(std::move(watch), std::move(callback));
}

void EventLoop::in_background(std::function<Result<>()> work,
                              const std::function<void(Result<>)>& done) const {
    const auto state = std::make_shared<BackgroundWork>();
    const auto self = std::make_shared<sd_event_source*>();
    Watch watch = on_readable(state->finished.get(), [state, self, done] {
        const Watch finished(sd_event_source_ref(*self));
        sd_event_source_set_floating(*self, 0);
        state->thread.join();
        done(std::move(state->result));
    });
    if (!watch)
        return done(fail_errno(EMFILE, "cannot start a worker"));
    state->thread = std::jthread([&shared = *state, work = std::move(work)] {
        shared.result = work();
        eventfd_write(shared.finished.get(), 1);
    });
    // The loop owns the source from here on, and waits for the thread if it ends first.
    *self = watch.release();
    sd_event_source_set_floating(*self, 1);
    sd_event_source_unref(*self);
}

} // namespace gpurun
