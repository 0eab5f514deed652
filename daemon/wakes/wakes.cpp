#include "daemon/wakes/wakes.h"

#include "daemon/wakes/wake_tracer.h"

namespace gpurun {
namespace {

// With the wakes, these many fit in one message.
constexpr size_t most_holders = 200;
constexpr size_t most_launches = 100;

// Answers the socket's call `activity`. With "holders": true it looks into all processes, as only root can.
class ActivityService : public Feature {
public:
    explicit ActivityService(Daemon& daemon) : daemon_(daemon), tracer_(daemon) {
        daemon.server.handle("activity", [this](const Client& client, Message& request) {
            if (request.body.value("holders", false))
                answer_after_scan(client);
            else
                answer(client, {});
            return Result<>();
        });
    }

private:
    void answer(const Client& client, const HolderScan& scan) const {
        Activity activity{.holders = scan.holders,
                          .holders_complete = scan.complete,
                          .daemon_running = true,
                          .wakes = tracer_.recent(),
                          .tracing_error = tracer_.error()};
        for (const Lease& lease : daemon_.leases.list_for(client->uid()))
            if (activity.launches.size() < most_launches)
                activity.launches.push_back({lease.gpu, lease.pid, lease.uid, lease.program});
        for (const Gpu& gpu : daemon_.inventory.snapshot().gpus)
            if (daemon_.power.is_held(gpu.address))
                activity.held.push_back(gpu.address);
        hide_other_users(activity, client->uid());
        client->send(activity);
    }

    // Callers share one scan, and scans are spaced out, so that no user can keep the daemon busy.
    void answer_after_scan(const Client& client) {
        std::erase_if(waiting_, [](const Client& other) { return !other->is_open(); });
        waiting_.insert(client);
        schedule_scan();
    }

    void schedule_scan() {
        if (scanning_ || pause_ || waiting_.empty())
            return;
        if (const auto now = Clock::now(); now < next_scan_)
            pause_ = daemon_.loop.after(next_scan_ - now, [this] { scan(); });
        else
            scan();
    }

    void scan() {
        pause_.reset();
        scanning_ = true;
        const auto found = std::make_shared<HolderScan>();
        daemon_.loop.in_background(
            [found, gpus = daemon_.inventory.snapshot().gpus] {
                *found = find_holders(gpus);
                found->complete &= found->holders.size() <= most_holders;
                found->holders.resize(std::min(found->holders.size(), most_holders));
                return Result<>();
            },
            [this, found, clients = std::exchange(waiting_, {}),
             start = Clock::now()](const Result<>& result) {
                found->complete &= result.has_value();
                for (const Client& client : clients)
                    answer(client, *found);
                next_scan_ = start + 5 * (Clock::now() - start);
                scanning_ = false;
                schedule_scan();
            });
    }

    Daemon& daemon_;
    WakeTracer tracer_;
    std::set<Client> waiting_;
    bool scanning_ = false;
    Clock::time_point next_scan_;
    Watch pause_;
};

} // namespace

std::unique_ptr<Feature> start_wakes(Daemon& daemon) {
    return std::make_unique<ActivityService>(daemon);
}

} // namespace gpurun
