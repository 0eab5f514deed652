#pragma once

// The self-test's workloads, over `count` 32-bit words. Each throws DriverError or WrongResult.

#include "base/json.h"
#include "cuda_selftest/worker.h"

#include <set>

namespace gpurun {

struct Measured {
    std::string summary;
    Json figures = Json::object();
};

// Copies that have been seen to arrive whole over peer access, as {from, to}.
using DirectRoutes = std::set<std::pair<const Worker*, const Worker*>>;

Measured copy_with_host(const Worker& worker, size_t count);
Measured use_host_memory(const Worker& worker, size_t count);
Measured copy_to_peer(const Worker& from, const Worker& to, size_t count, DirectRoutes& proven);

Measured sum_vector(const Team& team, size_t count);
Measured iterate_dot_product(const Team& team, size_t count);
Measured run_pipeline(const Team& team, size_t count, const DirectRoutes& proven);
Measured detect_overlap(const Team& team);

} // namespace gpurun
