#pragma once

#include "base/environment.h"

#include <cstdint>

namespace gpurun {

// Where the ranks of a job meet. PyTorch gets the port, and JAX the one after it.
struct Rendezvous {
    std::string host; // Empty when only the user can know.
    uint16_t port = 0;
};
inline constexpr std::string_view loopback_address = "127.0.0.1";

struct RankPlace {
    unsigned rank = 0;
    unsigned world_size = 1;
    unsigned local_rank = 0;
    unsigned local_size = 1;
    unsigned node = 0;
    unsigned nodes = 1;
};

// The variables that torch.distributed and JAX read.
void export_rank(const RankPlace& place, const Rendezvous& rendezvous, Environment& environment);

// Those that torchrun adds, and its defaults, for the ranks that gpurun itself starts.
void export_torchrun_extras(const RankPlace& place, std::string_view run_id, Environment& environment);

// The positions, among `cards` visible ones, that fall to a rank. Beyond one rank each, cards are shared.
std::vector<size_t> cards_of_rank(const RankPlace& place, size_t cards);
void export_rank_cards(const RankPlace& place, size_t cards, Environment& environment);

// Keeps JAX from taking most of a card that others use too, unless the user has decided that.
void limit_preallocation(Environment& environment);

} // namespace gpurun
