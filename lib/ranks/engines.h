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

// Slurm has then chosen the cards, and the job may use no others.
bool inside_slurm(const Environment& environment);

} // namespace gpurun
