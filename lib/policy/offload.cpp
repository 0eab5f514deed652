#include "policy/offload.h"

#include "policy/choice.h"

#include <algorithm>
#include <array>

namespace gpurun {
namespace {

struct OffloadVariable {
    std::string_view name;
    std::string_view nvidia_value; // Empty for Mesa's, which name the GPU.
};

constexpr std::array known_variables{
    OffloadVariable{"__GLX_VENDOR_LIBRARY_NAME", "nvidia"},
    OffloadVariable{"__NV_PRIME_RENDER_OFFLOAD", "1"},
    OffloadVariable{"__VK_LAYER_NV_optimus", "NVIDIA_only"},
    OffloadVariable{"DRI_PRIME", ""},
    OffloadVariable{"MESA_VK_DEVICE_SELECT", ""},
};

// udev's ID_PATH_TAG.
std::string path_tag(const Gpu& gpu) {
    std::string tag = gpu.address;
    std::ranges::replace_if(tag, [](char c) { return c == ':' || c == '.'; }, '_');
    return (gpu.on_pci ? "pci-" : "platform-") + tag;
}

const Gpu* gpu_named_for_mesa(const Snapshot& machine, std::string value) {
    value = lowercase(value.substr(0, value.find('!')));
    const auto position = parse_integer<unsigned>(value);
    unsigned others = 0;
    for (const Gpu& gpu : machine.gpus) {
        const bool counts = !gpu.is_default && !gpu.render_node().empty();
        if (value == path_tag(gpu) || value == gpu.pci_id() || (counts && position == ++others))
            return &gpu;
    }
    return machine.default_gpu();
}

} // namespace

std::vector<std::pair<std::string, std::string>> offload_variables(const Gpu& gpu) {
    if (!gpu.uses_nvidia_driver())
        return {{"DRI_PRIME", path_tag(gpu)}};
    std::vector<std::pair<std::string, std::string>> variables;
    for (const auto& [name, value] : known_variables)
        if (!value.empty())
            variables.emplace_back(name, value);
    return variables;
}

Strings inherited_offload(const Environment& environment) {
    Strings found;
    for (const auto& [name, nvidia_value] : known_variables) {
        const std::string value = environment.value(name);
        if (!value.empty() && (nvidia_value.empty() || value == nvidia_value))
            found.push_back(formatted("{}={}", name, value));
    }
    return found;
}

const Gpu* inherited_gpu(const Snapshot& machine, const Environment& environment) {
    const Gpu* nvidia = best_gpu(machine, GpuKind::discrete, true);
    for (const auto& [name, nvidia_value] : known_variables) {
        const std::string value = environment.value(name);
        if (nvidia_value.empty() && !value.empty())
            return gpu_named_for_mesa(machine, value);
        if (!value.empty() && value == nvidia_value && nvidia != nullptr && nvidia->uses_nvidia_driver())
            return machine.default_gpu() != nullptr && machine.default_gpu()->uses_nvidia_driver()
                       ? machine.default_gpu()
                       : nvidia;
    }
    return machine.default_gpu();
}

void remove_offload(Environment& environment) {
    for (const OffloadVariable& variable : known_variables)
        environment.unset(variable.name);
    environment.unset("__NV_PRIME_RENDER_OFFLOAD_PROVIDER");
    environment.unset("MESA_VK_DEVICE_SELECT_FORCE_DEFAULT_DEVICE");
    environment.unset("VK_LOADER_DRIVERS_SELECT");
}

} // namespace gpurun
