#include "machine/nvidia.h"

#include "base/files.h"

#include <algorithm>

namespace gpurun {
namespace {

std::string identity_file(const std::string& runtime_directory, const Gpu& gpu) {
    return formatted("{}/identity-{}-{}", runtime_directory, gpu.address, gpu.pci_id());
}

bool reading_information_is_safe(const Gpu& gpu) {
    constexpr int first_safe_driver = 590;
    if (!gpu.power.asleep())
        return true;
    const std::string version = read_attribute("/sys/module/nvidia/version");
    return parse_integer<int>(version.substr(0, version.find('.'))).value_or(0) >= first_safe_driver;
}

// The driver prints question marks for what it has not learned yet.
std::string known_field(std::string_view text, std::string_view key) {
    std::string value(field_of(text, key));
    return value.contains("??") || value == "Unknown" ? "" : value;
}

std::string driver_information(const Gpu& gpu) {
    return read_attribute("/proc/driver/nvidia/gpus/" + gpu.address + "/information");
}

} // namespace

void identify_nvidia_gpus(Snapshot& machine, const std::string& runtime_directory) {
    for (Gpu& gpu : machine.gpus) {
        if (!gpu.uses_nvidia_driver())
            continue;
        // Asking the driver restarts an awake card's idle time, so a repeated listing would keep it awake.
        std::string information =
            runtime_directory.empty() ? "" : read_attribute(identity_file(runtime_directory, gpu));
        if (known_field(information, "GPU UUID").empty() && reading_information_is_safe(gpu))
            information = driver_information(gpu);
        gpu.uuid = known_field(information, "GPU UUID");
        gpu.nvidia_minor = parse_integer<unsigned>(field_of(information, "Device Minor"));
        if (std::string model = known_field(information, "Model"); !model.empty())
            gpu.name = std::move(model);
    }
}

void remember_nvidia_identities(const Snapshot& machine, const std::string& runtime_directory) {
    for (const Gpu& gpu : machine.gpus) {
        if (!gpu.uses_nvidia_driver() || !reading_information_is_safe(gpu))
            continue;
        const std::string file = identity_file(runtime_directory, gpu);
        if (const std::string text = driver_information(gpu); read_attribute(file) != text)
            std::ignore = replace_file(file, text, 0644);
    }
}

bool nvidia_is_ready(const Snapshot& machine, bool for_compute) {
    if (std::ranges::none_of(machine.gpus, &Gpu::uses_nvidia_driver) || !path_exists("/dev/nvidiactl"))
        return false;
    // A container may have any one of the minors.
    const auto is_card_node = [](const std::string& name) { return matches_glob("nvidia[0-9]*", name); };
    return (path_exists("/dev/nvidia0") || std::ranges::any_of(list_directory("/dev"), is_card_node)) &&
           (!for_compute || path_exists("/dev/nvidia-uvm"));
}

} // namespace gpurun
