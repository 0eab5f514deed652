#pragma once

#include "ranks/rank_environment.h"

namespace gpurun {

// This process's place in a job that srun or mpirun started.
struct EngineRank {
    RankPlace place;
    Rendezvous rendezvous; // The same in every rank. MASTER_ADDR and MASTER_PORT are respected.
    std::string job;       // The engine's name for it.
};

// Nothing in a batch script, or below a launcher that has numbered its own ranks.
std::optional<EngineRank> find_engine_rank(const Environment& environment);

// Gives it the variables of torch.distributed and JAX. It sees `cards` cards, and has the place `among_cards`
// among the ranks that see the same ones. Scripts take LOCAL_RANK for an ordinal, so that is what it is.
void export_engine_rank(const EngineRank& engine, const RankPlace& among_cards, size_t cards,
                        Environment& environment);

// Slurm has then chosen the cards, and the job may use no others.
bool inside_slurm(const Environment& environment);

} // namespace gpurun
