#include "ranks/rank_environment.h"

#include "base/format.h"

namespace gpurun {
namespace {

void set_number(Environment& environment, std::string_view name, size_t value) {
    environment.set(name, std::to_string(value));
}

void set_default(Environment& environment, std::string_view name, std::string_view value) {
    if (!environment.get(name))
        environment.set(name, value);
}

} // namespace

void export_rank(const RankPlace& place, const Rendezvous& rendezvous, Environment& environment) {
    set_number(environment, "RANK", place.rank);
    set_number(environment, "WORLD_SIZE", place.world_size);
    set_number(environment, "LOCAL_RANK", place.local_rank);
    set_number(environment, "LOCAL_WORLD_SIZE", place.local_size);
    set_number(environment, "MASTER_PORT", rendezvous.port);
    if (rendezvous.host.empty())
        return;
    environment.set("MASTER_ADDR", rendezvous.host);
    const bool ipv6 = rendezvous.host.contains(':');
    const std::string coordinator =
        formatted("{}:{}", ipv6 ? "[" + rendezvous.host + "]" : rendezvous.host, rendezvous.port + 1);
    environment.set("JAX_COORDINATOR_ADDRESS", coordinator);
    if (rendezvous.host == loopback_address)
        environment.set("JAX_COORDINATOR_BIND_ADDRESS", coordinator);
}

void export_torchrun_extras(const RankPlace& place, std::string_view run_id, Environment& environment) {
    set_number(environment, "GROUP_RANK", place.node);
    set_number(environment, "GROUP_WORLD_SIZE", place.nodes);
    set_number(environment, "ROLE_RANK", place.rank);
    set_number(environment, "ROLE_WORLD_SIZE", place.world_size);
    environment.set("ROLE_NAME", "default");
    environment.set("TORCHELASTIC_RUN_ID", run_id);
    environment.set("TORCHELASTIC_RESTART_COUNT", "0");
    environment.set("TORCHELASTIC_MAX_RESTARTS", "0");
    environment.set("TORCHELASTIC_USE_AGENT_STORE", "False"); // Rank 0 hosts the store.
    set_default(environment, "TORCH_NCCL_ASYNC_ERROR_HANDLING", "1");
    set_default(environment, "PYTHONUNBUFFERED", "1");
    if (place.local_size > 1)
        set_default(environment, "OMP_NUM_THREADS", "1");
}

std::vector<size_t> cards_of_rank(const RankPlace& place, size_t cards) {
    std::vector<size_t> positions;
    if (cards > 0)
        for (size_t position = place.local_rank % cards; position < cards; position += place.local_size)
            positions.push_back(position);
    return positions;
}

void export_rank_cards(const RankPlace& place, size_t cards, Environment& environment) {
    const std::vector<size_t> own = cards_of_rank(place, cards);
    if (own.empty())
        return;
    set_number(environment, "GPURUN_DEVICE", own.front());
    environment.set("JAX_LOCAL_DEVICE_IDS", join_formatted(own, ","));
    if (place.local_size > cards)
        limit_preallocation(environment);
}

void limit_preallocation(Environment& environment) {
    if (!environment.get("XLA_PYTHON_CLIENT_MEM_FRACTION") && !environment.get("XLA_CLIENT_MEM_FRACTION"))
        set_default(environment, "XLA_PYTHON_CLIENT_PREALLOCATE", "false");
}

} // namespace gpurun
