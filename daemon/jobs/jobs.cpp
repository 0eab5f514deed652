#include "daemon/jobs/jobs.h"

#include "daemon/jobs/scheduler.h"

#include <algorithm>

namespace gpurun {
namespace {

// Long enough for a script's next job.
constexpr std::chrono::seconds embedded_idle_time{3};

JobSummary summarise(const Job& job, uid_t viewer) {
    const JobRequest& request = job.request;
    JobSummary summary{.id = job.id,
                       .parent = job.parent,
                       .uid = job.client->uid(),
                       .state = job.state == JobState::lingering ? "lingering"
                                : job.has_cards()                ? "running"
                                                                 : "waiting",
                       .count = job.has_cards() ? static_cast<unsigned>(request.grant.slots.size())
                                                : request.demand.count,
                       .memory_bytes = request.demand.memory_bytes,
                       .seconds = (current_ticket() - std::max(request.since, request.grant.started)) / 1000};
    for (const GrantedSlot& slot : request.grant.slots)
        summary.gpus.push_back(slot.address);
    if (viewer == 0 || viewer == summary.uid)
        summary.command = request.command;
    return summary;
}

class JobService : public Feature {
public:
    explicit JobService(Daemon& daemon) : daemon_(daemon), warmth_(daemon), scheduler_(daemon, warmth_) {
        Server& server = daemon.server;
        server.handle("reserve", [this](const Client& client, Message& request) {
            return scheduler_.submit(client, request.body.get<JobRequest>());
        });
        server.handle("watch-place", [this](const Client& client, Message& request) {
            scheduler_.watch_place(client, request.body.at("id"));
            return Result<>();
        });
        server.handle("cancel", [this](const Client& client, Message& request) {
            return scheduler_.cancel(client, request.body.at("id"));
        });
        server.handle("jobs", [this](const Client& client, Message&) { return list_jobs(client); });
        server.handle("irregular-cards", [this](const Client& client, Message&) {
            client->send({{"cards", scheduler_.irregular_cards()}});
            return Result<>();
        });
        server.handle("warm", [this](const Client& client, Message&) {
            if (std::ranges::any_of(daemon_.inventory.snapshot().gpus, &Gpu::uses_nvidia_driver))
                warmth_.keep_for(client->pid());
            return Result<>();
        });
        if (daemon.embedded()) {
            server.connections_changed.add([this] { leave_if_idle(); });
            warmth_.on_cold = [this] { leave_if_idle(); };
            leave_if_idle();
        }
    }

private:
    Result<> list_jobs(const Client& client) {
        std::vector<JobSummary> summaries;
        for (const Job* job : scheduler_.in_order())
            summaries.push_back(summarise(*job, client->uid()));
        client->send({{"jobs", summaries}});
        return {};
    }

    // A launcher that connects as the daemon leaves sees the connection close, and starts another.
    void leave_if_idle() {
        idle_exit_.reset();
        if (daemon_.server.connection_count() == 0 && !warmth_.active())
            idle_exit_ = daemon_.loop.after(embedded_idle_time, [this] { daemon_.loop.quit(); });
    }

    Daemon& daemon_;
    Warmth warmth_;
    Scheduler scheduler_;
    Watch idle_exit_;
};

} // namespace

std::unique_ptr<Feature> start_jobs(Daemon& daemon) {
    return std::make_unique<JobService>(daemon);
}

} // namespace gpurun
