#pragma once

#include "model/gpu.h"

#include <sys/stat.h>

namespace gpurun {

// A device node through which a process can hold a GPU.
struct GpuNode {
    std::string path;
    const Gpu* gpu = nullptr;
    bool direct = true; // As Holder::direct.
    struct stat identity{};

    // Device numbers count, not names: a container's nodes are files of its own, and may be renamed.
    bool is(const struct stat& file) const;
};

// The nodes that exist now. One that serves several cards is listed once for each.
std::vector<GpuNode> nodes_of(std::span<const Gpu> gpus);

} // namespace gpurun
