#include "machine/discover.h"

#include "base/files.h"
#include "policy/classify.h"

#include <algorithm>

namespace gpurun {
namespace {

constexpr uint32_t display_class = 0x03;
constexpr uint16_t vendor_amd_processors = 0x1022;

template <typename Integer>
Integer read_number(const std::string& path, int base) {
    return parse_integer<Integer>(read_attribute(path), base).value_or(0);
}

std::string link_name(const std::string& path) {
    return std::string(base_name(link_target(path)));
}

bool is_drm_node(std::string_view name) {
    return (name.starts_with("card") || name.starts_with("renderD")) && !name.contains('-');
}

void read_card(const std::string& card, Gpu& gpu) {
    const std::string prefix = formatted("{}-", base_name(card));
    for (const std::string& entry : list_directory(card)) {
        if (entry == "boot_display")
            gpu.boot_device |= read_attribute(card + "/boot_display") == "1";
        if (!entry.starts_with(prefix) || entry.contains("Writeback"))
            continue;
        Connector connector{.name = entry.substr(prefix.size())};
        connector.connected = read_attribute(formatted("{}/{}/status", card, entry)) == "connected";
        connector.enabled =
            connector.connected && read_attribute(formatted("{}/{}/enabled", card, entry)) == "enabled";
        gpu.connectors.push_back(std::move(connector));
    }
}

void read_drm(const std::string& device, Gpu& gpu) {
    for (const std::string& name : list_directory(device + "/drm")) {
        if (!is_drm_node(name))
            continue;
        gpu.nodes.push_back("/dev/dri/" + name);
        if (name.starts_with("card"))
            read_card(formatted("{}/drm/{}", device, name), gpu);
    }
}

// With resizable BAR the largest window covers the card's memory; without, it is at most 256 MiB.
uint64_t memory_size(const Gpu& gpu) {
    if (gpu.driver == "amdgpu")
        return read_number<uint64_t>(gpu.sysfs_path + "/mem_info_vram_total", 10);
    uint64_t largest = 0;
    const std::string windows = read_attribute(gpu.sysfs_path + "/resource");
    const auto numbers = split(windows, " \n");
    for (size_t i = 0; i + 1 < numbers.size(); i += 3)
        largest = std::max(largest, parse_integer<uint64_t>(numbers[i + 1], 16).value_or(0) -
                                        parse_integer<uint64_t>(numbers[i], 16).value_or(0) + 1);
    return largest > (uint64_t{1} << 30) ? largest : 0;
}

Surroundings read_surroundings(const Gpu& gpu) {
    if (gpu.vendor_id != vendor_amd)
        return {};
    return {.has_board_info = path_exists(gpu.sysfs_path + "/board_info"),
            .shares_amd_package = std::ranges::any_of(sibling_functions(gpu), [](const std::string& sibling) {
                return read_number<uint16_t>(sibling + "/vendor", 16) == vendor_amd_processors;
            })};
}

Gpu read_device(const std::string& path) {
    Gpu gpu{.address = std::string(base_name(path)), .sysfs_path = path};
    gpu.driver = link_name(path + "/driver");
    gpu.power = read_power(path);
    read_drm(path, gpu);
    if (gpu.driver == "virtio-pci")
        for (const std::string& child : list_directory(path))
            if (child.starts_with("virtio"))
                read_drm(path + "/" + child, gpu);
    return gpu;
}

Gpu read_pci_gpu(const std::string& path, uint32_t pci_class) {
    Gpu gpu = read_device(path);
    gpu.pci_class = pci_class;
    gpu.vendor_id = read_number<uint16_t>(path + "/vendor", 16);
    gpu.device_id = read_number<uint16_t>(path + "/device", 16);
    gpu.boot_device |= read_attribute(path + "/boot_vga") == "1";
    gpu.kind = classify(gpu, read_surroundings(gpu));
    if (gpu.kind == GpuKind::discrete) {
        gpu.external = read_attribute(path + "/removable") == "removable";
        gpu.memory_bytes = memory_size(gpu);
    }
    return gpu;
}

// Realpath would cost a system call for each component; the links in sysfs all lead up to /sys first.
std::string device_behind(const std::string& link) {
    const std::string target = link_target(link);
    const size_t start = target.find("../devices/");
    return start == std::string::npos ? real_path(link) : "/sys" + target.substr(start + 2);
}

void add_pci_gpus(std::vector<Gpu>& gpus) {
    for (const std::string& address : list_directory("/sys/bus/pci/devices")) {
        const std::string link = "/sys/bus/pci/devices/" + address;
        if (const auto pci_class = read_number<uint32_t>(link + "/class", 16);
            pci_class >> 16 == display_class)
            gpus.push_back(read_pci_gpu(device_behind(link), pci_class));
    }
}

void add_platform_gpus(std::vector<Gpu>& gpus) {
    for (const std::string& name : list_directory("/sys/class/drm")) {
        const auto owns_node = [&](const Gpu& gpu) {
            return std::ranges::contains(gpu.nodes, "/dev/dri/" + name);
        };
        if (!name.starts_with("renderD") || std::ranges::any_of(gpus, owns_node))
            continue;
        const std::string path = parent_path(parent_path(device_behind("/sys/class/drm/" + name)));
        // vgem has a render node and nothing behind it.
        if (link_name(path + "/subsystem") == "pci" || base_name(path) == "vgem")
            continue;
        Gpu gpu = read_device(path);
        gpu.on_pci = false;
        gpu.kind = classify(gpu, {});
        gpus.push_back(std::move(gpu));
    }
}

} // namespace

PowerReading read_power(const std::string& sysfs_path) {
    return {.status = read_attribute(sysfs_path + "/power/runtime_status"),
            .state = read_attribute(sysfs_path + "/power_state"),
            .control = read_attribute(sysfs_path + "/power/control")};
}

Strings sibling_functions(const Gpu& gpu) {
    Strings siblings;
    const std::string bridge = parent_path(gpu.sysfs_path);
    const std::string slot = gpu.address.substr(0, gpu.address.rfind('.') + 1);
    for (const std::string& name : list_directory(bridge))
        if (gpu.on_pci && name != gpu.address && name.size() == gpu.address.size() && name.starts_with(slot))
            siblings.push_back(bridge + "/" + name);
    return siblings;
}

Snapshot discover_gpus() {
    std::vector<Gpu> gpus;
    add_pci_gpus(gpus);
    add_platform_gpus(gpus);
    return arrange(std::move(gpus));
}

} // namespace gpurun
