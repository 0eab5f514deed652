#include "daemon/switcheroo/gpu_list.h"

#include "base/files.h"
#include "policy/choice.h"
#include "policy/steering.h"

#include <systemd/sd-device.h>

#include <algorithm>

namespace gpurun {
namespace {

std::string udev_property(sd_device* device, const char* key, const char* other_key = nullptr) {
    const char* value = "";
    if (sd_device_get_property_value(device, key, &value) < 0 && other_key != nullptr)
        sd_device_get_property_value(device, other_key, &value);
    return value;
}

std::string published_name(sd_device* device, const Gpu& gpu) {
    std::string vendor = udev_property(device, "SWITCHEROO_CONTROL_VENDOR_NAME", "ID_VENDOR_FROM_DATABASE");
    const std::string model =
        udev_property(device, "SWITCHEROO_CONTROL_PRODUCT_NAME", "ID_MODEL_FROM_DATABASE");
    if (model.empty() && gpu.on_pci && !gpu.name.empty())
        return gpu.name;
    if (constexpr std::string_view mark = "(R)"; vendor.ends_with(mark))
        vendor.replace(vendor.size() - mark.size(), mark.size(), "®");
    const std::string name(trim(vendor + " " + model));
    return name.empty() ? "Unknown Graphics Controller" : name;
}

Strings published_environment(const Snapshot& machine, const Gpu& gpu, const std::string& path_tag) {
    Environment environment;
    for (const auto& [name, value] : offload_variables(gpu))
        environment.set(name, value);
    if (machine.find(gpu.address) != nullptr)
        steer_graphics(machine, gpu, {.requested = true}, environment);
    if (!gpu.uses_nvidia_driver() && !path_tag.empty())
        environment.set("DRI_PRIME", path_tag);
    Strings pairs;
    for (const std::string& entry : environment.entries())
        pairs.insert(pairs.end(), {entry.substr(0, entry.find('=')), entry.substr(entry.find('=') + 1)});
    return pairs;
}

Gpu gpu_behind(const Snapshot& machine, sd_device* node, sd_device* device) {
    const std::string path = "/sys" + udev_property(node, "DEVPATH");
    for (const Gpu& gpu : machine.gpus)
        if (path.starts_with(real_path(gpu.sysfs_path) + "/"))
            return gpu;
    Gpu unlisted;
    const std::string directory = "/sys" + udev_property(device, "DEVPATH");
    unlisted.address = base_name(directory);
    unlisted.on_pci = udev_property(device, "SUBSYSTEM") == "pci";
    unlisted.driver = udev_property(device, "DRIVER");
    unlisted.is_default = read_attribute(directory + "/boot_vga") == "1";
    unlisted.kind = unlisted.uses_nvidia_driver() ? GpuKind::discrete : GpuKind::other;
    return unlisted;
}

} // namespace

std::vector<SwitcherooGpu> list_switcheroo_gpus(const Snapshot& machine) {
    Handle<sd_device_enumerator, sd_device_enumerator_unref> nodes;
    sd_device_enumerator_new(Out(nodes));
    if (!nodes || sd_device_enumerator_allow_uninitialized(nodes.get()) < 0 ||
        sd_device_enumerator_add_match_subsystem(nodes.get(), "drm", 1) < 0)
        return {};
    const Gpu* best = best_gpu(machine, GpuKind::discrete);
    std::vector<SwitcherooGpu> gpus;
    for (sd_device* node = sd_device_enumerator_get_device_first(nodes.get()); node != nullptr;
         node = sd_device_enumerator_get_device_next(nodes.get())) {
        sd_device* device = nullptr;
        if (!udev_property(node, "DEVNAME").starts_with("/dev/dri/render") ||
            sd_device_get_parent(node, &device) < 0)
            continue;
        const Gpu gpu = gpu_behind(machine, node, device);
        // Desktops take the first discrete GPU, so the best goes ahead of the other discrete ones.
        const bool is_best = best != nullptr && best->address == gpu.address;
        gpus.insert(is_best ? std::ranges::find(gpus, true, &SwitcherooGpu::discrete) : gpus.end(),
                    {published_name(device, gpu),
                     published_environment(machine, gpu, udev_property(node, "ID_PATH_TAG")), gpu.is_default,
                     gpu.kind == GpuKind::discrete});
    }
    if (gpus.size() == 1)
        gpus.front().is_default = true;
    return gpus;
}

} // namespace gpurun
