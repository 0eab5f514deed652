#include "policy/choice.h"

#include <algorithm>
#include <array>
#include <tuple>

namespace gpurun {
namespace {

// radeon has no Vulkan, and nouveau leaves most cards at their lowest clocks.
int driver_rank(const Gpu& gpu) {
    if (gpu.driver == "radeon")
        return 0;
    return gpu.driver == "nouveau" ? 1 : 2;
}

// NVIDIA numbers each generation above the last, and within one the largest chip first.
std::pair<ptrdiff_t, int> nvidia_model_rank(const Gpu& gpu) {
    constexpr std::array generations{0x1340, 0x1b00, 0x1e00, 0x2000, 0x2180, 0x2200, 0x2600, 0x2900};
    const bool is_gtx16 = gpu.device_id >= 0x2180 && gpu.device_id < 0x2200; // Turing, numbered late.
    const int id = is_gtx16 ? 0x1fff : gpu.device_id;
    return {std::ranges::upper_bound(generations, id) - generations.begin(), -id};
}

bool less_capable(const Gpu& a, const Gpu& b, bool for_compute) {
    const auto essentials = [&](const Gpu& gpu) {
        return std::tuple(gpu.power.status != "error", for_compute && gpu.uses_nvidia_driver(),
                          driver_rank(gpu), for_compute || !gpu.render_node().empty(), gpu.external);
    };
    if (essentials(a) != essentials(b))
        return essentials(a) < essentials(b);
    if (a.memory_bytes != 0 && b.memory_bytes != 0 && a.memory_bytes != b.memory_bytes)
        return a.memory_bytes < b.memory_bytes;
    if (a.vendor_id == vendor_nvidia && b.vendor_id == vendor_nvidia && a.device_id != b.device_id)
        return nvidia_model_rank(a) < nvidia_model_rank(b);
    return !a.is_default && b.is_default;
}

Failure unusable(const Gpu& gpu) {
    if (gpu.driver.empty())
        return fail("GPU {} ({}) has no driver; 'gpurunctl doctor' says how to get one", gpu.index,
                    gpu.address);
    return fail("GPU {} ({}) is bound to {} for a virtual machine; bind its own driver to use it here",
                gpu.index, gpu.address, gpu.driver);
}

// Takes lspci's 01:00.0 and nvidia-smi's 00000000:01:00.0 too.
std::string canonical_address(const std::string& id) {
    const auto parts = split(id, ":");
    if (parts.size() == 2)
        return "0000:" + id;
    if (const auto domain = parts.size() == 3 ? parse_integer<uint32_t>(parts[0], 16) : std::nullopt)
        return formatted("{:04x}:{}:{}", *domain, parts[1], parts[2]);
    return id;
}

bool is_called(const Gpu& gpu, std::string_view id) {
    const std::string lower = lowercase(id);
    return gpu.address == id || gpu.address == canonical_address(lower) ||
           parse_integer<unsigned>(id) == gpu.index ||
           (lower.size() > 4 && lower.starts_with("gpu-") && lowercase(gpu.uuid).starts_with(lower));
}

} // namespace

const Gpu* best_gpu(const Snapshot& machine, GpuKind kind, bool for_compute) {
    const Gpu* best = nullptr;
    for (const Gpu& gpu : machine.gpus)
        if (gpu.kind == kind && gpu.usable() && (best == nullptr || less_capable(*best, gpu, for_compute)))
            best = &gpu;
    return best;
}

const Gpu* choose_gpu(const Snapshot& machine, const Decision& decision) {
    const Gpu* usual = machine.default_gpu();
    if (usual != nullptr && (!usual->usable() || usual->kind == GpuKind::other))
        usual = nullptr;
    if (decision.verdict == Verdict::integrated || decision.host)
        return usual;
    if (usual != nullptr && usual->kind == GpuKind::discrete && usual->drives_display() &&
        (!decision.compute || usual->uses_nvidia_driver()))
        return usual;
    const Gpu* best = best_gpu(machine, GpuKind::discrete, decision.compute);
    return best != nullptr && best->power.status != "error" ? best : usual;
}

Result<const Gpu*> require_gpu(const Snapshot& machine, GpuKind kind, bool for_compute) {
    if (const Gpu* best = best_gpu(machine, kind, for_compute))
        return best;
    const auto idle = std::ranges::find(machine.gpus, kind, &Gpu::kind);
    if (idle != machine.gpus.end())
        return unusable(*idle);
    return fail("this machine has no {} GPU; 'gpurunctl list' shows what it has", to_string(kind));
}

Result<const Gpu*> find_gpu(const Snapshot& machine, std::string_view id) {
    const Gpu* found = nullptr;
    for (const Gpu& gpu : machine.gpus) {
        if (!is_called(gpu, trim(id)))
            continue;
        if (found != nullptr)
            return fail("'{}' fits more than one GPU; give more of the UUID", id);
        found = &gpu;
    }
    if (found == nullptr)
        return fail("no GPU '{}'; give an index, PCI address or UUID from 'gpurunctl list'", id);
    return found;
}

Result<const Gpu*> require_gpu(const Snapshot& machine, std::string_view id) {
    auto gpu = find_gpu(machine, id);
    if (gpu && !(*gpu)->usable())
        return unusable(**gpu);
    if (gpu && (*gpu)->kind == GpuKind::other && !(*gpu)->is_default)
        return fail("GPU {} ({}) cannot render; 'gpurunctl list' shows the others", (*gpu)->index,
                    (*gpu)->address);
    return gpu;
}

} // namespace gpurun
