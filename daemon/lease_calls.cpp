#include "daemon/lease_calls.h"

namespace gpurun {
namespace {

Result<> grant_lease(Daemon& daemon, const Client& client, const Json& request) {
    const std::string address = request.at("gpu");
    const Gpu* gpu = daemon.inventory.find(address);
    if (gpu == nullptr || !gpu->usable())
        return fail_errno(ENODEV, "cannot lease {}", address.substr(0, 64));
    const auto grant =
        daemon.leases.acquire(*gpu, client->uid(), client->pid(), request.value("program", ""));
    if (!grant)
        return fail(grant.error());
    client->send({{"lease", grant->id}}, grant->descriptor.get());
    return {};
}

// The first answer shows that we are alive, so that the launcher may wait for the second.
void load_driver(Daemon& daemon, const Client& client) {
    client->send({{"loading", true}});
    daemon.drivers.load([client](const Result<>& result) {
        if (result)
            client->send({{"loaded", true}});
        else
            client->refuse(result.error());
    });
}

} // namespace

void serve_lease_calls(Daemon& daemon) {
    daemon.server.handle("lease", [&](const Client& client, Message& request) {
        return grant_lease(daemon, client, request.body);
    });
    daemon.server.handle("leases", [&](const Client& client, Message&) {
        client->send({{"leases", daemon.leases.list_for(client->uid())}});
        return Result<>();
    });
    daemon.server.handle("load-driver", [&](const Client& client, Message&) {
        load_driver(daemon, client);
        return Result<>();
    });
}

} // namespace gpurun
