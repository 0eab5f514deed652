#pragma once

#include "model/cards.h"
#include "model/gpu.h"

namespace gpurun {

struct TopologyCard {
    Gpu gpu;
    int numa_node = -1;
    std::string cpus; // The ones nearest to it: 0-15,32-47
    // The rest comes from NVML, if that was asked.
    std::optional<Card> card;
    unsigned pcie_generation = 0;
    unsigned pcie_lanes = 0;
};

// Nearest first.
enum class LinkKind { nvlink, nvswitch, pcie_switch, host_bridge, numa_node, cross_node };
std::string_view to_string(LinkKind kind);

struct Route {
    LinkKind link = LinkKind::cross_node;
    unsigned nvlinks = 0;
    std::optional<bool> peer_access; // Unset when the driver could not be asked.
    std::string reason;              // Why it is missing or unknown.
};

struct Topology {
    std::vector<TopologyCard> cards;
    std::vector<std::vector<Route>> routes; // [from][to]; the diagonal means nothing.
    std::string unasked;                    // Why NVML was not asked, if it was not.
};

enum class Waking { never, allowed };

// Covers the discrete GPUs and all that NVIDIA's driver has.
Topology read_topology(const Snapshot& machine, Waking waking);

} // namespace gpurun
