#include "doctor/recording.h"

#include "base/files.h"
#include "base/version.h"
#include "diagnosis/power_facts.h"
#include "holders/nodes.h"
#include "machine/discover.h"
#include "toml/toml.h"

#include <algorithm>
#include <array>
#include <climits>
#include <regex>
#include <set>

namespace gpurun {
namespace {

// Only files named here are read. Others, such as config, edid or serial_number, wake or identify.
void keep_attributes(SystemReader& system, const std::string& directory,
                     std::initializer_list<const char*> names) {
    for (const char* name : names)
        system.attribute(directory + "/" + name);
}

void keep_drm(SystemReader& system, const std::string& device) {
    for (const std::string& node : system.entries(device + "/drm", "[cr][ae]*")) {
        const std::string name(base_name(node));
        system.exists(node);
        system.link_name("/sys/class/drm/" + name);
        keep_attributes(system, node, {"dev", "boot_display"});
        for (const std::string& connector : system.entries(node, name + "-*"))
            keep_attributes(system, connector, {"status", "enabled"});
    }
}

void keep_device(SystemReader& system, const std::string& path) {
    system.exists(path);
    system.link_name(formatted("/sys/bus/pci/devices/{}", base_name(path)));
    system.link_name(path + "/driver");
    system.link_name(path + "/subsystem");
    keep_attributes(system, path,
                    {"class", "vendor", "device", "revision", "boot_vga", "removable", "numa_node",
                     "local_cpulist", "power_state", "power/runtime_status", "power/control"});
}

void keep_gpu(SystemReader& system, const Gpu& gpu) {
    keep_device(system, gpu.sysfs_path);
    keep_attributes(system, gpu.sysfs_path, {"resource", "mem_info_vram_total"});
    system.exists(gpu.sysfs_path + "/board_info");
    keep_drm(system, gpu.sysfs_path);
    for (const std::string& child : system.entries(gpu.sysfs_path, "virtio*"))
        keep_drm(system, child);
    for (const Strings& neighbours : {sibling_functions(gpu), bridges_above(gpu)})
        for (const std::string& path : neighbours)
            keep_device(system, path);
    if (gpu.nvidia_minor)
        system.files["/proc/driver/nvidia/gpus/" + gpu.address + "/information"] =
            formatted("Model: {}\nDevice Minor: {}\n", gpu.name, *gpu.nvidia_minor);
}

class Scrubber {
public:
    explicit Scrubber(const Strings& names) {
        // Replacing these would change the diagnosis, and they identify nobody.
        constexpr std::array impersonal{
            "root", "nvidia", "nouveau", "amdgpu", "gpurun", "conf", "rules",  "options", "blacklist",
            "cuda", "intel",  "amd",     "radeon", "mesa",   "etc",  "usr",    "lib",     "d",
            "tlp",  "pm",     "ac",      "bat",    "on",     "udev", "system", "systemd"};
        Strings patterns{"[[:xdigit:]]{8}(-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}",
                         "(GPU|MIG)-[[:xdigit:]]{2}[-[:xdigit:]]*"};
        const std::regex punctuation("[^[:alnum:]]");
        for (const std::string& name : names)
            if (!name.empty() && !std::ranges::contains(impersonal, lowercase(name)))
                patterns.push_back(std::regex_replace(name, punctuation, "."));
        private_ =
            std::regex("(^|[^[:alnum:]])(" + join(patterns, "|") + ")(?![[:alnum:]])", std::regex::icase);
    }

    std::string operator()(const std::string& text) const {
        return std::regex_replace(text, private_, "$1redacted");
    }

    // The other values of an observation are gpurun's own words, which a host called "dev" must not change.
    void scrub_free_text(Json& json, const std::string& key = "") const {
        constexpr std::array free_text{"", "name", "parent", "cause", "egl_manifests", "vulkan_manifests"};
        if (json.is_structured()) {
            for (const auto& item : json.items())
                scrub_free_text(item.value(), json.is_object() ? item.key() : key);
        } else if (key == "uid") {
            json = json == 0 ? 0 : 1000;
        } else if (json.is_string() && std::ranges::contains(free_text, key)) {
            json = (*this)(json);
        }
    }

private:
    std::regex private_;
};

std::pair<std::string, std::string> scrubbed(const std::string& path, const std::string& content,
                                             const Scrubber& scrub) {
    if (path.starts_with("/recorded/")) {
        Json observation = parse_json(content).value_or(Json());
        if (observation.is_structured())
            scrub.scrub_free_text(observation);
        return {path, dump_json(observation)};
    }
    if (path.starts_with("/sys/") || path.starts_with("/dev/") || path.starts_with("/proc/"))
        return {path, content};
    const std::string directory = parent_path(path);
    if (directory.ends_with(".wants"))
        return {parent_path(directory) + "/" + scrub(std::string(base_name(directory))) +
                    path.substr(directory.size()),
                content};
    return {content.empty() ? path : directory + "/" + scrub(std::string(base_name(path))), scrub(content)};
}

// TOML has to be UTF-8, and files and their names need not be.
std::string quote_as_utf8(const std::string& text) {
    return toml_quote(decode_text<std::string>(dump_json(text)).value_or(""));
}

std::string toml_table(std::string_view name, const std::map<std::string, std::string>& entries) {
    std::string text = formatted("\n[{}]\n", name);
    for (const auto& [path, value] : entries)
        text += formatted("{} = {}\n", quote_as_utf8(path), quote_as_utf8(value));
    return text;
}

// What the simulator needs to play the kernel and the driver for a card.
std::string gpu_table(const Gpu& gpu) {
    Strings waking_nodes = gpu.nodes;
    if (gpu.uses_nvidia_driver())
        waking_nodes = {formatted("/dev/nvidia{}", gpu.nvidia_minor.value_or(gpu.index))};
    return formatted(
        "\n[[recorded_gpu]]\naddress = {}\nname = {}\ndriver = {}\nsysfs_path = {}\nnodes = {}\n",
        toml_quote(gpu.address), toml_quote(gpu.name), toml_quote(gpu.driver), toml_quote(gpu.sysfs_path),
        dump_json(waking_nodes));
}

} // namespace

void keep_devices(SystemReader& system, const Snapshot& machine) {
    for (const Gpu& gpu : machine.gpus)
        keep_gpu(system, gpu);
    for (const GpuNode& node : nodes_of(machine.gpus))
        system.exists(node.path);
    for (const std::string& supply : system.entries("/sys/class/power_supply", "*"))
        // A peripheral's battery is named after its Bluetooth address or serial number.
        if (read_attribute(system.locate(supply + "/scope")) != "Device")
            keep_attributes(system, supply, {"type", "online"});
}

Strings personal_names(const Environment& environment) {
    std::array<char, HOST_NAME_MAX + 1> buffer{};
    gethostname(buffer.data(), buffer.size() - 1);
    const std::string host = buffer.data();
    Strings names{host, host.substr(0, host.find('.')), environment.value("USER"),
                  environment.value("SUDO_USER")};
    const std::string accounts = read_file("/etc/passwd").value_or("");
    for (const std::string_view line : split(accounts, "\n"))
        if (const auto fields = split(line, ":"); line.contains(":/home/"))
            names.emplace_back(fields.front());
    return names;
}

std::string write_recording(const SystemReader& system, const Snapshot& machine, const Strings& names) {
    const Scrubber scrub(names);
    std::map<std::string, std::string> files;
    for (const auto& [path, content] : system.files)
        files.insert(scrubbed(path, content, scrub));
    std::string text = formatted("# A machine recorded by gpurunctl {}. Replay it with:\n"
                                 "#   scripts/simulate THIS_FILE gpurunctl why\n"
                                 "format = 1\ndirectories = [\n",
                                 version());
    for (const std::string& directory : std::set(system.directories.begin(), system.directories.end()))
        text +=
            formatted("  {},\n", toml_quote(directory.ends_with(".wants") ? scrub(directory) : directory));
    text += "]\n";
    for (const Gpu& gpu : machine.gpus)
        text += gpu_table(gpu);
    return text + toml_table("files", files) + toml_table("links", system.links);
}

} // namespace gpurun
