#include "jobs/card_facts.h"

#include "base/files.h"
#include "base/text.h"

#include <algorithm>

namespace gpurun {

Slot slot_of(const Gpu& gpu) {
    return {.address = gpu.address,
            .asleep = gpu.power.asleep(),
            .drives_display = gpu.drives_display(),
            .sysfs_path = gpu.sysfs_path,
            .numa_node = parse_integer<int>(read_attribute(gpu.sysfs_path + "/numa_node")).value_or(-1)};
}

bool can_runtime_suspend(const Gpu& gpu) {
    if (gpu.power.asleep())
        return true;
    if (gpu.power.control != "auto" || gpu.power.status == "unsupported")
        return false;
    const std::string runtime_d3(
        field_of(read_attribute("/proc/driver/nvidia/gpus/" + gpu.address + "/power"), "Runtime D3 status"));
    return !runtime_d3.starts_with("Disabled") && runtime_d3 != "Not supported";
}

std::vector<KfdNode> kfd_nodes() {
    std::vector<KfdNode> nodes;
    for (unsigned number = 0;; ++number) {
        const std::string directory = formatted("{}/topology/nodes/{}", kfd_directory, number);
        if (!path_exists(directory))
            return nodes;
        // Processors have the id 0, and the GPUs that a device cgroup hides cannot be read.
        std::string id = read_attribute(directory + "/gpu_id");
        if (id.empty() || id == "0")
            continue;
        const std::string properties = read_attribute(directory + "/properties");
        const auto words = split(properties, " \n");
        const auto property = [&](std::string_view key) {
            const auto word = std::ranges::find(words, key);
            return words.end() - word < 2 ? 0 : parse_integer<unsigned>(word[1]).value_or(0);
        };
        const unsigned location = property("location_id");
        nodes.push_back({formatted("{:04x}:{:02x}:{:02x}.{}", property("domain"), location >> 8,
                                   location >> 3 & 0x1f, location & 7),
                         std::move(id)});
    }
}

} // namespace gpurun
