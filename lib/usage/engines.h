#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <string>

// How hard a GPU works for a process, from the kernel's DRM fdinfo (Documentation/gpu/drm-usage-stats.rst).
namespace gpurun {

// Both count in the driver's unit: nanoseconds, or GPU cycles.
struct EngineCounter {
    uint64_t busy = 0;
    uint64_t clock = 0;
    uint64_t capacity = 1; // How many such engines there are.
};

// By engine and client. Duplicated descriptors are one client.
using EngineCounters = std::map<std::pair<std::string, std::string>, EngineCounter>;

// Takes the 3D and compute engines. Video and copying are no reason to change GPUs.
void add_engine_counters(EngineCounters& counters, std::string_view fdinfo, std::chrono::nanoseconds now);

// The share of the time between two readings for which the busiest engine worked.
double engine_load(const EngineCounters& before, const EngineCounters& after);

} // namespace gpurun
