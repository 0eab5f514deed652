#include "model/gpu.h"

#include "base/format.h"

#include <algorithm>

namespace gpurun {

std::string_view to_string(GpuKind kind) {
    switch (kind) {
    case GpuKind::integrated:
        return "integrated";
    case GpuKind::discrete:
        return "discrete";
    case GpuKind::other:
        break;
    }
    return "other";
}

bool Connector::is_panel() const {
    return name.starts_with("eDP") || name.starts_with("LVDS") || name.starts_with("DSI");
}

bool Gpu::usable() const {
    return !driver.empty() && !driver.contains("vfio") && driver != "pci-stub" && driver != "pciback";
}

bool Gpu::drives_display() const {
    // Without kernel modesetting a card lists no connectors, and the default one has the screen.
    return connectors.empty() ? is_default && boot_device
                              : std::ranges::any_of(connectors, &Connector::connected);
}

std::string Gpu::render_node() const {
    const auto node =
        std::ranges::find_if(nodes, [](const std::string& path) { return path.contains("/render"); });
    return node == nodes.end() ? "" : *node;
}

std::string Gpu::pci_id() const {
    return formatted("{:04x}:{:04x}", vendor_id, device_id);
}

const Gpu* Snapshot::find(std::string_view address) const {
    const auto gpu = std::ranges::find(gpus, address, &Gpu::address);
    return gpu == gpus.end() ? nullptr : &*gpu;
}

const Gpu* Snapshot::default_gpu() const {
    const auto gpu = std::ranges::find_if(gpus, &Gpu::is_default);
    return gpu == gpus.end() ? nullptr : &*gpu;
}

bool Snapshot::hybrid() const {
    return std::ranges::contains(gpus, GpuKind::integrated, &Gpu::kind) &&
           std::ranges::contains(gpus, GpuKind::discrete, &Gpu::kind);
}

bool Snapshot::manages_power_of(const Gpu& gpu) const {
    return hybrid() && gpu.kind == GpuKind::discrete && gpu.usable() && !gpu.drives_display();
}

} // namespace gpurun
