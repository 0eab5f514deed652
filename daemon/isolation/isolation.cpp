#include "daemon/isolation/isolation.h"

#include "base/files.h"
#include "daemon/isolation/scope_starter.h"
#include "holders/processes.h"

#include <algorithm>
#include <deque>

namespace gpurun {
namespace {

// Answers {"call": "isolate", "gpus": [ADDRESS...]} once the calling process is in a scope of its own.
class Isolation : public Feature {
public:
    explicit Isolation(Daemon& daemon) : daemon_(daemon), starter_(daemon.bus.get()) {
        daemon.server.handle("isolate", [this](const Client& client, Message& request) {
            return enqueue({client, request.body.at("gpus").get<Strings>()});
        });
    }

private:
    struct Request {
        Client client;
        Strings gpus;
    };

    Result<> enqueue(Request request) {
        if (!daemon_.bus)
            return fail("gpurund has no system bus on which to reach systemd");
        std::ranges::sort(request.gpus);
        request.gpus.erase(std::unique(request.gpus.begin(), request.gpus.end()), request.gpus.end());
        for (const std::string& address : request.gpus)
            if (daemon_.inventory.find(address) == nullptr)
                return fail("there is no GPU at {}", address.substr(0, 64));
        std::erase_if(queue_, [](const Request& queued) { return !queued.client->is_open(); });
        if (std::ranges::any_of(
                queue_, [&](const Request& queued) { return queued.client->pid() == request.client->pid(); }))
            return fail("this process is already waiting to be isolated");
        queue_.push_back(std::move(request));
        serve_next();
        return {};
    }

    void serve_next() {
        while (!queue_.empty() && !starter_.busy()) {
            const Request request = std::move(queue_.front());
            queue_.pop_front();
            if (const auto begun = begin(request); !begun)
                request.client->refuse(begun.error());
        }
    }

    Result<> begin(const Request& request) {
        const Client& client = request.client;
        const auto process = read_process_status(client->pid());
        if (!client->is_open() || !process || process->uid != client->uid())
            return fail("the process that asked is gone, or has changed its user");
        const auto place =
            place_scope(read_attribute(formatted("/proc/{}/cgroup", client->pid())), client->uid());
        const auto devices = allowed_devices(daemon_.inventory.snapshot(), request.gpus);
        if (!place || !devices)
            return fail(place ? devices.error() : place.error());
        return starter_.start({client->pid(), *place, *devices}, [this, client](const Result<>& result) {
            if (result)
                client->send({{"isolated", true}});
            else
                client->refuse(result.error());
            serve_next();
        });
    }

    Daemon& daemon_;
    ScopeStarter starter_;
    std::deque<Request> queue_;
};

} // namespace

std::unique_ptr<Feature> start_isolation(Daemon& daemon) {
    return std::make_unique<Isolation>(daemon);
}

} // namespace gpurun
