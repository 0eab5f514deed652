// Streams and events. Work really is asynchronous, so a program that forgets to wait gets wrong results.

#include "tests/stand_in/cuda/driver.h"

namespace stand_in::cuda {

using Clock = std::chrono::steady_clock;

struct Event {
    std::shared_future<Clock::time_point> reached;
};

namespace {

// 0, CU_STREAM_LEGACY and CU_STREAM_PER_THREAD.
bool is_default(const Stream* stream) {
    return reinterpret_cast<uintptr_t>(stream) <= 2;
}

Stream& known(const Stream* stream) {
    for (const auto& [handle, context] : driver().contexts)
        if (context->streams.contains(stream))
            return *context->streams[stream];
    throw Status{invalid_handle};
}

template <typename T>
bool done(const std::shared_future<T>& work) {
    return !work.valid() || work.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
}

template <typename T>
void finish(const std::shared_future<T>& work) {
    if (work.valid())
        work.wait();
}

} // namespace

Stream::Stream(Context& owner) : context(owner), thread_(&Stream::serve, this) {}

Stream::~Stream() {
    {
        const std::lock_guard lock(mutex_);
        queue_.emplace_back();
    }
    changed_.notify_one();
    thread_.join();
}

std::shared_future<void> Stream::submit(std::function<void()> work) {
    const std::lock_guard lock(mutex_);
    last_ = queue_.emplace_back(std::move(work)).get_future();
    changed_.notify_one();
    return last_;
}

void Stream::serve() {
    for (;;) {
        std::unique_lock lock(mutex_);
        changed_.wait(lock, [&] { return !queue_.empty(); });
        std::packaged_task<void()> work = std::move(queue_.front());
        queue_.pop_front();
        lock.unlock();
        if (!work.valid())
            return;
        work();
    }
}

void Context::synchronize() const {
    for (const auto& [handle, stream] : streams)
        finish(stream->last());
}

void enqueue(Stream* stream, std::function<void()> work) {
    const Context& context = current_context();
    if (is_default(stream)) {
        context.synchronize();
        work();
    } else {
        require(&known(stream).context == &context, invalid_handle);
        stream->submit(std::move(work));
    }
}

EXPORTED int cuStreamCreate(Stream** stream, unsigned /*flags*/) {
    return call(__func__, [&] {
        Context& context = current_context();
        auto created = std::make_unique<Stream>(context);
        *stream = created.get();
        context.streams[*stream] = std::move(created);
    });
}

EXPORTED int cuStreamDestroy_v2(const Stream* stream) {
    return call(__func__, [&] { known(stream).context.streams.erase(stream); });
}
ALIAS(cuStreamDestroy, cuStreamDestroy_v2);

EXPORTED int cuStreamSynchronize(const Stream* stream) {
    return call(__func__, [&] {
        if (is_default(stream))
            current_context().synchronize();
        else
            finish(known(stream).last());
    });
}

EXPORTED int cuStreamQuery(const Stream* stream) {
    return call(__func__, [&] { require(is_default(stream) || done(known(stream).last()), not_ready); });
}

EXPORTED int cuStreamWaitEvent(Stream* stream, const Event* event, unsigned /*flags*/) {
    return call(__func__, [&] { enqueue(stream, [reached = event->reached] { finish(reached); }); });
}

EXPORTED int cuEventCreate(Event** event, unsigned /*flags*/) {
    return call(__func__, [&] {
        current_context();
        *event = new Event;
    });
}

EXPORTED int cuEventDestroy_v2(Event* event) {
    return call(__func__, [&] { delete event; });
}
ALIAS(cuEventDestroy, cuEventDestroy_v2);

EXPORTED int cuEventRecord(Event* event, Stream* stream) {
    return call(__func__, [&] {
        const auto moment = std::make_shared<std::promise<Clock::time_point>>();
        event->reached = moment->get_future();
        enqueue(stream, [moment] { moment->set_value(Clock::now()); });
    });
}

EXPORTED int cuEventSynchronize(const Event* event) {
    return call(__func__, [&] { finish(event->reached); });
}

EXPORTED int cuEventQuery(const Event* event) {
    return call(__func__, [&] { require(done(event->reached), not_ready); });
}

EXPORTED int cuEventElapsedTime_v2(float* milliseconds, const Event* start, const Event* end) {
    return call(__func__, [&] {
        require(start->reached.valid() && end->reached.valid(), invalid_handle);
        require(done(start->reached) && done(end->reached), not_ready);
        *milliseconds =
            std::chrono::duration<float, std::milli>(end->reached.get() - start->reached.get()).count();
    });
}
ALIAS(cuEventElapsedTime, cuEventElapsedTime_v2);

} // namespace stand_in::cuda
