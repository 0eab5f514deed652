#pragma once

#include <cstdint>
#include <set>
#include <span>

namespace gpurun {

// The inodes of the pipes on a process's standard input and output; 0 for anything else.
struct PipeEnds {
    uint64_t input = 0;
    uint64_t output = 0;
};

// `pipe`, and every pipe that the `processes` pass its data on to.
std::set<uint64_t> pipes_downstream(uint64_t pipe, std::span<const PipeEnds> processes);

} // namespace gpurun
