#include "policy/steering.h"

#include "base/files.h"

#include <algorithm>
#include <functional>

namespace gpurun {
namespace {

constexpr std::string_view vulkan_disable = "VK_LOADER_DRIVERS_DISABLE";
constexpr std::string_view egl_filenames = "__EGL_VENDOR_LIBRARY_FILENAMES";

// What the file names of a GPU's Vulkan manifests contain.
Strings vulkan_drivers(const Gpu& gpu) {
    if (gpu.uses_nvidia_driver())
        return {"nvidia"};
    switch (gpu.vendor_id) {
    case vendor_nvidia:
        return {"nouveau"};
    case vendor_amd:
        return {"radeon", "amd"};
    case vendor_intel:
        return {"intel"};
    default:
        return {};
    }
}

bool mentions_driver_of(const Gpu& gpu, std::string_view text) {
    return std::ranges::any_of(vulkan_drivers(gpu),
                               [&](const std::string& name) { return lowercase(text).contains(name); });
}

bool is_nvidia_manifest(std::string_view path) {
    return base_name(path).contains("nvidia");
}

void set_list(Environment& environment, std::string_view name, const Strings& items,
              std::string_view separator) {
    if (items.empty())
        environment.unset(name);
    else
        environment.set(name, join(items, separator));
}

void offload_to_nvidia(const Snapshot& machine, const Gpu& gpu, Environment& environment) {
    const auto count = [&](auto condition) {
        return std::ranges::count_if(
            machine.gpus, [&](const Gpu& other) { return other.uses_nvidia_driver() && condition(other); });
    };
    if (count([&](const Gpu& other) { return other.index != gpu.index; }) == 0)
        return;
    // X numbers its offload providers in bus order.
    const auto earlier =
        count([&](const Gpu& other) { return !other.is_default && other.index < gpu.index; });
    environment.set("__NV_PRIME_RENDER_OFFLOAD_PROVIDER", formatted("NVIDIA-G{}", earlier));
    if (count([&](const Gpu& other) { return other.device_id == gpu.device_id; }) == 1)
        environment.set("MESA_VK_DEVICE_SELECT", gpu.pci_id());
}

// Mesa reads DRI_PRIME only if glvnd asks Mesa first. NVIDIA's library stays, as the display needs it.
void leave_nvidia_display(Strings egl_vendors, Environment& environment) {
    environment.set("__GLX_VENDOR_LIBRARY_NAME", "mesa");
    std::stable_partition(egl_vendors.begin(), egl_vendors.end(), std::not_fn(is_nvidia_manifest));
    if (!egl_vendors.empty())
        environment.set(egl_filenames, join(egl_vendors, ":"));
}

void disable_vulkan_drivers(const Gpu& card, Environment& environment) {
    std::string globs = environment.value(vulkan_disable);
    for (const std::string& name : vulkan_drivers(card))
        if (!globs.contains("*" + name + "*"))
            globs += formatted("{}*{}*", globs.empty() ? "" : ",", name);
    if (!globs.empty())
        environment.set(vulkan_disable, globs);
}

void drop_nvidia_egl(const Steering& steering, Environment& environment) {
    Strings vendors = steering.egl_vendors;
    if (std::erase_if(vendors, is_nvidia_manifest) > 0 && !vendors.empty() && !environment.get(egl_filenames))
        environment.set(egl_filenames, join(vendors, ":"));
}

void mask_idle_cards(const Snapshot& machine, const Gpu& gpu, const Steering& steering,
                     Environment& environment) {
    const auto driver_is_needed = [&](const Gpu& card) {
        return std::ranges::any_of(machine.gpus, [&](const Gpu& other) {
            return vulkan_drivers(other) == vulkan_drivers(card) &&
                   (other.index == gpu.index || other.is_default || other.drives_display());
        });
    };
    for (const Gpu& card : machine.gpus) {
        if (card.kind != GpuKind::discrete || !card.usable())
            continue;
        if (!driver_is_needed(card)) {
            disable_vulkan_drivers(card, environment);
            if (card.uses_nvidia_driver())
                drop_nvidia_egl(steering, environment);
        } else if (steering.requested && !card.is_default) {
            // The driver stays, but a program that sorts discrete cards first must not be offered this one.
            environment.set("MESA_VK_DEVICE_SELECT", gpu.pci_id() + "!");
        }
    }
}

} // namespace

void clear_obstacles(const Gpu& gpu, bool requested, Environment& environment) {
    if (const auto disabled = environment.get(vulkan_disable);
        disabled && mentions_driver_of(gpu, *disabled)) {
        Strings kept;
        for (const std::string_view glob : split(*disabled, ","))
            if (!mentions_driver_of(gpu, glob))
                kept.emplace_back(glob);
        set_list(environment, vulkan_disable, kept, ",");
    }
    Strings selections{"VK_LOADER_DRIVERS_SELECT"};
    if (requested)
        selections.insert(selections.end(), {"VK_DRIVER_FILES", "VK_ICD_FILENAMES"});
    for (const std::string& name : selections)
        if (!mentions_driver_of(gpu, environment.value(name)))
            environment.unset(name);
    if (std::ranges::none_of(split(environment.value(egl_filenames), ":"), [&](std::string_view path) {
            return is_nvidia_manifest(path) == gpu.uses_nvidia_driver();
        }))
        environment.unset(egl_filenames);
}

void steer_graphics(const Snapshot& machine, const Gpu& gpu, const Steering& steering,
                    Environment& environment) {
    const Gpu* usual = machine.default_gpu();
    if (usual == nullptr)
        return;
    if (!gpu.is_default && (steering.requested || usual->kind == GpuKind::integrated)) {
        for (const auto& [name, value] : offload_variables(gpu))
            environment.set(name, value);
        if (gpu.uses_nvidia_driver())
            offload_to_nvidia(machine, gpu, environment);
        else if (usual->uses_nvidia_driver())
            leave_nvidia_display(steering.egl_vendors, environment);
    }
    if (steering.mask_idle_cards && gpu.kind == GpuKind::integrated)
        mask_idle_cards(machine, gpu, steering, environment);
}

} // namespace gpurun
