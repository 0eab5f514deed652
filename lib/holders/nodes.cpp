#include "holders/nodes.h"

#include "base/files.h"
#include "machine/discover.h"

#include <algorithm>

namespace gpurun {
namespace {

Strings sound_nodes(const Gpu& gpu) {
    Strings nodes;
    for (const std::string& function : sibling_functions(gpu))
        for (const std::string& card : list_directory(function + "/sound"))
            for (const std::string& name : list_directory(function + "/sound/" + card))
                if (name.starts_with("controlC") || name.starts_with("pcmC") || name.starts_with("hwC"))
                    nodes.push_back("/dev/snd/" + name);
    return nodes;
}

// The /dev/nvidiaN that may be this card's: its own, or else those that no other card is known to have.
Strings numbered_nvidia_nodes(const Gpu& gpu, std::span<const Gpu> gpus) {
    if (gpu.nvidia_minor)
        return {formatted("/dev/nvidia{}", *gpu.nvidia_minor)};
    constexpr std::string_view prefix = "nvidia";
    Strings nodes;
    for (const std::string& name : list_directory("/dev")) {
        if (!name.starts_with(prefix))
            continue;
        const auto minor = parse_integer<unsigned>(std::string_view(name).substr(prefix.size()));
        if (minor && !std::ranges::contains(gpus, minor, &Gpu::nvidia_minor))
            nodes.push_back("/dev/" + name);
    }
    return nodes;
}

} // namespace

bool GpuNode::is(const struct stat& file) const {
    return (S_ISCHR(file.st_mode) && S_ISCHR(identity.st_mode) && file.st_rdev == identity.st_rdev) ||
           (file.st_dev == identity.st_dev && file.st_ino == identity.st_ino);
}

std::vector<GpuNode> nodes_of(std::span<const Gpu> gpus) {
    std::vector<GpuNode> nodes;
    for (const Gpu& gpu : gpus) {
        const auto add = [&](const Strings& paths, bool direct) {
            for (const std::string& path : paths)
                if (GpuNode node{path, &gpu, direct}; stat(path.c_str(), &node.identity) == 0)
                    nodes.push_back(std::move(node));
        };
        add(gpu.nodes, true);
        add(sound_nodes(gpu), true);
        if (gpu.driver == "amdgpu")
            add({"/dev/kfd"}, false);
        if (gpu.uses_nvidia_driver()) {
            const Strings numbered = numbered_nvidia_nodes(gpu, gpus);
            add(numbered, numbered.size() == 1);
            add({"/dev/nvidiactl", "/dev/nvidia-modeset", "/dev/nvidia-uvm", "/dev/nvidia-uvm-tools"}, false);
        }
    }
    return nodes;
}

} // namespace gpurun
