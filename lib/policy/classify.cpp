#include "policy/classify.h"

#include <algorithm>
#include <array>
#include <tuple>

namespace gpurun {
namespace {

struct Models {
    uint16_t vendor;
    uint16_t first;
    uint16_t last;
    GpuKind kind;
};

// Device ids whose kind holds wherever they sit, also when passed through to a virtual machine.
constexpr std::array known_models{
    Models{vendor_nvidia, 0x0000, 0xffff, GpuKind::discrete},
    Models{vendor_intel, 0x0bd0, 0x0bdf, GpuKind::discrete}, // Data Center GPU Max
    Models{vendor_intel, 0x4905, 0x4909, GpuKind::discrete}, // DG1
    Models{vendor_intel, 0x5690, 0x56cf, GpuKind::discrete}, // Arc A
    Models{vendor_intel, 0xe200, 0xe2ff, GpuKind::discrete}, // Arc B
    Models{vendor_amd, 0x1000, 0x1fff, GpuKind::integrated}, // APUs since Kaveri
    Models{vendor_amd, 0x9610, 0x99ff, GpuKind::integrated}, // Chipsets and earlier APUs
    Models{vendor_amd, 0x4752, 0x4752, GpuKind::other},      // Rage XL, on server boards
    Models{vendor_amd, 0x515e, 0x515e, GpuKind::other},      // ES1000, likewise
};

bool on_root_bus(const Gpu& gpu) {
    return gpu.address.contains("0000:00:");
}

// The panel is the surest sign of where the session renders; the firmware's choice is the weakest.
auto claim_to_be_default(const Gpu& gpu) {
    const auto has = [&](bool panel, bool enabled) {
        return std::ranges::any_of(gpu.connectors, [&](const Connector& connector) {
            return connector.connected && (!panel || connector.is_panel()) && (!enabled || connector.enabled);
        });
    };
    return std::tuple(has(true, true), has(true, false), has(false, false) && gpu.kind != GpuKind::other,
                      has(false, false), gpu.boot_device && gpu.usable(), gpu.kind == GpuKind::integrated,
                      gpu.boot_device);
}

} // namespace

GpuKind classify(const Gpu& gpu, const Surroundings& surroundings) {
    if (!gpu.on_pci)
        return GpuKind::integrated;
    if (surroundings.has_board_info)
        return GpuKind::discrete;
    for (const Models& models : known_models)
        if (gpu.vendor_id == models.vendor && gpu.device_id >= models.first && gpu.device_id <= models.last)
            return models.kind;
    if (gpu.vendor_id == vendor_amd)
        return surroundings.shares_amd_package ? GpuKind::integrated : GpuKind::discrete;
    if (gpu.vendor_id != vendor_intel && gpu.render_node().empty())
        return GpuKind::other;
    return on_root_bus(gpu) ? GpuKind::integrated : GpuKind::discrete;
}

Snapshot arrange(std::vector<Gpu> gpus) {
    // A longer address has a larger PCI domain.
    std::ranges::sort(gpus, {}, [](const Gpu& gpu) {
        return std::tuple(!gpu.uses_nvidia_driver(), gpu.vendor_id != vendor_nvidia, !gpu.on_pci,
                          gpu.address.size(), std::string_view(gpu.address));
    });
    for (unsigned index = 0; index < gpus.size(); ++index)
        gpus[index].index = index;

    const auto strongest = std::ranges::max_element(gpus, {}, claim_to_be_default);
    if (strongest != gpus.end())
        strongest->is_default = claim_to_be_default(*strongest) != claim_to_be_default(Gpu{}) ||
                                (gpus.size() == 1 && strongest->usable());
    return {std::move(gpus)};
}

} // namespace gpurun
