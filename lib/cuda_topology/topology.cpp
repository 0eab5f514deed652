#include "cuda_topology/topology.h"

#include "base/files.h"
#include "cuda/card_probe.h"
#include "model/pci_path.h"

#include <algorithm>

namespace gpurun {
namespace {

// Starting NVML wakes every NVIDIA card, so one sleeper is enough to do without it.
Result<> start_nvml(const Snapshot& machine, Waking waking, std::optional<Nvml>& nvml) {
    for (const Gpu& gpu : machine.gpus)
        if (gpu.uses_nvidia_driver() && gpu.power.asleep() && waking == Waking::never)
            return fail("GPU {} is asleep, and asking the driver would wake it; --wake allows that",
                        gpu.index);
    if (std::ranges::none_of(machine.gpus, &Gpu::uses_nvidia_driver))
        return {};
    if (const auto started = attempt([&] { nvml.emplace(); }); !started)
        return fail("NVML did not start: {}", started.error().message);
    return {};
}

TopologyCard place_card(const Gpu& gpu, const std::optional<Nvml>& nvml) {
    TopologyCard placed{.gpu = gpu,
                        .numa_node =
                            parse_integer<int>(read_attribute(gpu.sysfs_path + "/numa_node")).value_or(-1),
                        .cpus = read_attribute(gpu.sysfs_path + "/local_cpulist")};
    if (!nvml || !gpu.uses_nvidia_driver())
        return placed;
    placed.card = read_card(*nvml, gpu.address);
    if (const auto device = attempt([&] { return nvml->device_at(gpu.address); })) {
        // An idle link drops to the first generation, so the current one would mislead.
        nvml->nvmlDeviceGetMaxPcieLinkGeneration.status(*device, &placed.pcie_generation);
        nvml->nvmlDeviceGetCurrPcieLinkWidth.status(*device, &placed.pcie_lanes);
    }
    return placed;
}

Route link_between(const TopologyCard& from, const TopologyCard& to) {
    if (from.card && to.card) {
        if (const unsigned links = std::ranges::count(from.card->nvlink_peers, to.gpu.address); links > 0)
            return {LinkKind::nvlink, links};
        if (const unsigned links = std::min(from.card->nvswitch_links, to.card->nvswitch_links); links > 0)
            return {LinkKind::nvswitch, links};
    }
    if (from.numa_node != to.numa_node)
        return {LinkKind::cross_node};
    if (const int bridges = shared_bridges(from.gpu.sysfs_path, to.gpu.sysfs_path); bridges > 0)
        return {bridges > 1 ? LinkKind::pcie_switch : LinkKind::host_bridge};
    return {LinkKind::numa_node};
}

// What keeps a card from having any peer; empty if nothing does.
std::string obstacle_of(const TopologyCard& placed) {
    const Gpu& gpu = placed.gpu;
    if (!gpu.uses_nvidia_driver())
        return formatted("GPU {} is bound to {}, which has no CUDA", gpu.index,
                         gpu.driver.empty() ? "no driver" : gpu.driver);
    if (placed.card && !placed.card->error.empty())
        return formatted("GPU {} cannot be used: {}", gpu.index, placed.card->error);
    if (placed.card && placed.card->mig_enabled)
        return formatted("GPU {} is split into MIG instances", gpu.index);
    return "";
}

std::string describe_refusal(int status, const TopologyCard& from, const TopologyCard& to) {
    switch (status) {
    case ml::peer_chipset_unsupported:
        return "the driver does not allow it on this chipset; it says the same of GeForce cards without "
               "NVLink";
    case ml::peer_gpu_unsupported:
        return "the driver does not allow it on this model of card";
    case ml::peer_topology_unsupported:
        return "the host bridges between the cards do not forward it; put them under one bridge or switch";
    case ml::peer_disabled:
        return "it is turned off by a parameter of the nvidia module (NVreg_RegistryDwords)";
    default:
        return from.card->name != to.card->name ? "the cards are different models"
                                                : "the driver refuses it and gives no reason";
    }
}

// Throws DriverError.
std::string driver_refusal(const Nvml& nvml, const TopologyCard& from, const TopologyCard& to) {
    for (const int capability : {ml::peer_read, ml::peer_write}) {
        int status = ml::peer_ok;
        nvml.nvmlDeviceGetP2PStatus(nvml.device_at(from.gpu.address), nvml.device_at(to.gpu.address),
                                    capability, &status);
        if (status != ml::peer_ok)
            return describe_refusal(status, from, to);
    }
    return "";
}

Route route_between(const TopologyCard& from, const TopologyCard& to, const std::optional<Nvml>& nvml,
                    const std::string& unasked) {
    Route route = link_between(from, to);
    route.reason = obstacle_of(from).empty() ? obstacle_of(to) : obstacle_of(from);
    if (!route.reason.empty()) {
        route.peer_access = false;
    } else if (!nvml) {
        route.reason = unasked;
    } else if (const auto refusal = attempt([&] { return driver_refusal(*nvml, from, to); })) {
        route.peer_access = refusal->empty();
        route.reason = *refusal;
    } else {
        route.reason = refusal.error().message;
    }
    return route;
}

} // namespace

std::string_view to_string(LinkKind kind) {
    constexpr std::array names{"nvlink", "nvswitch", "pcie-switch", "host-bridge", "numa-node", "cross-node"};
    return names.at(static_cast<size_t>(kind));
}

Topology read_topology(const Snapshot& machine, Waking waking) {
    Topology topology;
    std::optional<Nvml> nvml;
    if (const auto started = start_nvml(machine, waking, nvml); !started)
        topology.unasked = started.error().message;
    for (const Gpu& gpu : machine.gpus)
        if (gpu.kind == GpuKind::discrete || gpu.uses_nvidia_driver())
            topology.cards.push_back(place_card(gpu, nvml));
    for (const TopologyCard& from : topology.cards) {
        std::vector<Route>& row = topology.routes.emplace_back();
        for (const TopologyCard& to : topology.cards)
            row.push_back(&from == &to ? Route{} : route_between(from, to, nvml, topology.unasked));
    }
    return topology;
}

} // namespace gpurun
