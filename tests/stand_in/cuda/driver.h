#pragma once

// The stand-in libcuda's state within one process. Device memory is host memory, and a stream is a thread.

#include "tests/stand_in/usage.h"

#include <unistd.h>

#include <condition_variable>
#include <deque>
#include <functional>
#include <future>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <thread>

namespace stand_in::cuda {

enum : int {
    invalid_value = 1,
    out_of_memory = 2,
    not_initialized = 3,
    device_unavailable = 46,
    no_device = 100,
    invalid_device = 101,
    invalid_context = 201,
    ecc_uncorrectable = 214,
    peer_access_unsupported = 217,
    invalid_handle = 400,
    not_found = 500,
    not_ready = 600,
    peer_access_already_enabled = 704,
    peer_access_not_enabled = 705,
    not_supported = 801,
    unknown = 999,
};

inline constexpr int driver_version = 13000;

using Address = unsigned long long;
struct Context;

struct Device {
    Device(Card its_card, Unit its_unit) : card(std::move(its_card)), unit(std::move(its_unit)) {}

    Card card; // As it was at cuInit.
    Unit unit;
    std::weak_ptr<Usage> usage;
    Context* primary = nullptr;
    int primary_references = 0;
    std::mutex engine; // One kernel runs at a time.
};

// Runs its work in order, on a thread of its own.
class Stream {
public:
    explicit Stream(Context& owner);
    // Finishes the work first.
    ~Stream();

    std::shared_future<void> submit(std::function<void()> work);
    std::shared_future<void> last() const { return last_; }

    Context& context;

private:
    void serve();

    std::mutex mutex_;
    std::condition_variable changed_;
    std::deque<std::packaged_task<void()>> queue_;
    std::shared_future<void> last_;
    std::thread thread_;
};

struct Context {
    Device& device;
    std::shared_ptr<Usage> usage;
    std::set<const Context*> peers;
    std::map<const Stream*, std::unique_ptr<Stream>> streams;

    void synchronize() const;
};

struct Allocation {
    size_t bytes;
    Context* context;
    bool on_device;
};

struct Driver {
    std::mutex mutex; // Held during every call.
    pid_t started_in = 0;
    std::deque<Device> devices;
    std::map<const Context*, std::unique_ptr<Context>> contexts;
    std::map<Address, Allocation> allocations;
};

Driver& driver();
Device& device_at(int ordinal);
Context& checked(const Context* context);
// Fails once its card is lost.
Context& current_context();
// The allocation that holds all of the range.
const Allocation& allocation_at(Address address, size_t bytes);
void free_allocations(const Context& context);
// The default stream waits for the context's other streams, and then works at once.
void enqueue(Stream* stream, std::function<void()> work);

template <typename Body>
int call(const char* function, const Body& body) {
    record_call(function);
    return status_of([&] {
        // This also keeps a forked child, which has none of the threads, away from the mutex.
        require(driver().started_in == getpid(), not_initialized);
        const std::lock_guard lock(driver().mutex);
        body();
    });
}

} // namespace stand_in::cuda
