#include "scheduling/pipelines.h"

#include <vector>

namespace gpurun {

std::set<uint64_t> pipes_downstream(uint64_t pipe, std::span<const PipeEnds> processes) {
    std::set<uint64_t> reached;
    std::vector<uint64_t> pending{pipe};
    while (!pending.empty()) {
        const uint64_t next = pending.back();
        pending.pop_back();
        if (next == 0 || !reached.insert(next).second)
            continue;
        for (const PipeEnds& process : processes)
            if (process.input == next)
                pending.push_back(process.output);
    }
    return reached;
}

} // namespace gpurun
