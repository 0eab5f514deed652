#include "daemon/wakes/wakes.h"

#include "daemon/wakes/wake_tracer.h"

#include <algorithm>
#include <set>

namespace gpurun {
namespace {

// More never fit in one message.
constexpr size_t most_holders = 1024;
constexpr size_t most_launches = 100;

// Scans may take a fifth of the daemon's time, and this much more in a burst.
constexpr auto scan_allowance = std::chrono::seconds(2);

void keep_first_holders(HolderScan& scan, size_t count) {
    scan.complete &= scan.holders.size() <= count;
    scan.holders.resize(std::min(scan.holders.size(), count));
}

// Those that can keep a card awake are the last to be left out.
HolderScan holders_that_fit(const Snapshot& machine) {
    HolderScan scan = find_holders(machine.gpus);
    std::stable_partition(scan.holders.begin(), scan.holders.end(), [&](const Holder& holder) {
        return holder.direct && machine.find(holder.gpu)->kind == GpuKind::discrete;
    });
    keep_first_holders(scan, most_holders);
    while (dump_json(scan.holders).size() > max_message_size / 2)
        keep_first_holders(scan, scan.holders.size() * 3 / 4);
    return scan;
}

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
            if (daemon_.power.may_be_held(gpu.address))
                activity.held.push_back(gpu.address);
        if (client->uid() != geteuid())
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
            [found, machine = daemon_.inventory.snapshot()] {
                *found = holders_that_fit(machine);
                return Result<>();
            },
            [this, found, clients = std::exchange(waiting_, {}),
             start = Clock::now()](const Result<>& result) {
                found->complete &= result.has_value();
                for (const Client& client : clients)
                    answer(client, *found);
                next_scan_ = std::max(next_scan_, start - scan_allowance) + 5 * (Clock::now() - start);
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
