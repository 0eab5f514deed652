#include "tests/simulator/hardware.h"

#include "base/files.h"

#include <filesystem>

namespace gpurun {
namespace {

constexpr std::string_view nvidia_version = "580.65.06";

std::string line(const Json& value) {
    return (value.is_string() ? value.get<std::string>() : dump_json(value)) + "\n";
}

std::string simulated_uuid(size_t minor) {
    return formatted("GPU-{:08x}-5117-4a7e-9d00-000000000000", 0xa0000000 + (minor << 20));
}

} // namespace

void Hardware::add_device(const std::string& path, const std::string& bus, const std::string& driver,
                          bool sleeps) const {
    testbed_.make_directory("/sys/bus/" + bus);
    testbed_.link(path + "/subsystem", "/sys/bus/" + bus);
    if (!driver.empty()) {
        testbed_.make_directory(formatted("/sys/bus/{}/drivers/{}", bus, driver));
        testbed_.link(path + "/driver", formatted("/sys/bus/{}/drivers/{}", bus, driver));
    }
    testbed_.write(path + "/power/control", sleeps ? "auto\n" : "on\n");
    testbed_.write(path + "/power/runtime_status", sleeps ? "suspended\n" : "active\n");
    testbed_.write(path + "/uevent", driver.empty() ? "" : "DRIVER=" + driver + "\n");
    testbed_.link(formatted("/sys/bus/{}/devices/{}", bus, base_name(path)), path);
}

void Hardware::add_pci_device(const std::string& path, const std::string& id, uint32_t pci_class,
                              const std::string& driver, bool sleeps) const {
    testbed_.write(path + "/vendor", formatted("0x{}\n", id.substr(0, 4)));
    testbed_.write(path + "/device", formatted("0x{}\n", id.substr(5)));
    testbed_.write(path + "/class", formatted("0x{:06x}\n", pci_class));
    testbed_.write(path + "/power_state", sleeps ? "D3cold\n" : "D0\n");
    testbed_.write(path + "/d3cold_allowed", "1\n");
    add_device(path, "pci", driver, sleeps);
    testbed_.write(path + "/uevent", formatted("{}PCI_CLASS={:X}\nPCI_ID={}\nPCI_SLOT_NAME={}\n",
                                               driver.empty() ? "" : "DRIVER=" + driver + "\n", pci_class, id,
                                               base_name(path)));
}

std::string Hardware::add_pci_gpu(const Json& gpu) const {
    const std::string address = gpu.at("address");
    const auto parts = split(address, ":");
    const bool sleeps = gpu.value("sleeps", false);
    std::string path = formatted("/sys/devices/pci{}:00", parts.at(0));
    Strings bridges = gpu.value("bridges", Strings{});
    if (const int bus = parse_integer<int>(parts.at(1), 16).value_or(0); bridges.empty() && bus != 0)
        bridges.push_back(formatted("{}:00:{:02x}.{}", parts[0], 16 + bus / 8 % 16, bus % 8));
    for (const std::string& bridge : bridges) {
        path += "/" + bridge;
        add_pci_device(path, "8086:460d", 0x060400, "pcieport", sleeps);
        testbed_.make_directory(path + "/firmware_node/power_resources_D3hot");
    }

    const std::string slot = path + "/" + address.substr(0, address.size() - 1);
    unsigned function = 0;
    for (const Json& sibling : gpu.value("functions", Json::array()))
        add_pci_device(slot + std::to_string(++function), sibling.at("id"), sibling.at("class"),
                       sibling.value("driver", ""), sleeps);

    path += "/" + address;
    const uint32_t pci_class = gpu.value("class", 0x030000);
    if (pci_class == 0x030000)
        testbed_.write(path + "/boot_vga", gpu.value("boot_vga", false) ? "1\n" : "0\n");
    testbed_.write(path + "/numa_node", line(gpu.value("numa_node", -1)));
    add_pci_device(path, gpu.at("id"), pci_class, gpu.value("driver", ""), sleeps);
    return path;
}

Strings Hardware::add_drm(const std::string& path, const Json& gpu) {
    const std::string card = formatted("card{}", drm_cards_);
    std::vector<std::pair<std::string, unsigned>> minors{{card, drm_cards_}};
    if (gpu.value("render_node", true))
        minors.emplace_back(formatted("renderD{}", 128 + drm_cards_), 128 + drm_cards_);
    ++drm_cards_;

    // udev would add it, and switcheroo-control needs it.
    std::string path_tag = formatted("pci-{}", base_name(path));
    std::ranges::replace_if(path_tag, [](char c) { return c == ':' || c == '.'; }, '_');

    Strings nodes;
    for (const auto& [name, minor] : minors) {
        const std::string directory = formatted("{}/drm/{}", path, name);
        nodes.push_back("/dev/dri/" + name);
        testbed_.write(nodes.back(), "");
        testbed_.write(directory + "/dev", formatted("226:{}\n", minor));
        testbed_.write(directory + "/uevent",
                       formatted("MAJOR=226\nMINOR={}\nDEVNAME=dri/{}\nDEVTYPE=drm_minor\nID_PATH_TAG={}\n",
                                 minor, name, path_tag));
        testbed_.link(directory + "/device", path);
        testbed_.link(directory + "/subsystem", "/sys/class/drm");
        testbed_.link("/sys/class/drm/" + name, directory);
    }
    const Json connectors = gpu.value("connectors", Json::object());
    for (const auto& [name, state] : connectors.items()) {
        const std::string directory = formatted("{0}/drm/{1}/{1}-{2}", path, card, name);
        testbed_.write(directory + "/status", state == "disconnected" ? "disconnected\n" : "connected\n");
        testbed_.write(directory + "/enabled", state == "connected" ? "enabled\n" : "disabled\n");
        testbed_.link(formatted("/sys/class/drm/{}-{}", card, name), directory);
    }
    return nodes;
}

std::string Hardware::add_nvidia(const Json& gpu) {
    const size_t minor = nvidia_cards_.size();
    Json card{
        {"name", "NVIDIA GPU"}, {"uuid", simulated_uuid(minor)}, {"memory_mib", 4096}, {"numa_node", -1}};
    card.update(gpu);
    nvidia_cards_.push_back(card);
    testbed_.write("/stand-in/cards.json", dump_json(nvidia_cards_));

    const std::string directory = "/proc/driver/nvidia/gpus/" + card.value("address", "");
    testbed_.write(directory + "/information",
                   formatted("Model: \t\t {}\nGPU UUID: \t {}\nBus Location: \t {}\nDevice Minor: \t {}\n",
                             card.value("name", ""), card.value("uuid", ""), card.value("address", ""),
                             minor));
    testbed_.write(directory + "/power",
                   formatted("Runtime D3 status:          {}\n",
                             gpu.value("sleeps", false) ? "Enabled (fine-grained)" : "Disabled by default"));
    testbed_.write("/proc/driver/nvidia/params", "DynamicPowerManagement: 3\n");
    testbed_.write("/sys/module/nvidia/version", formatted("{}\n", nvidia_version));
    testbed_.make_directory("/sys/module/nvidia_uvm");
    if (gpu.value("drm", true))
        testbed_.write("/sys/module/nvidia_drm/parameters/modeset", "Y\n");
    std::string node = formatted("/dev/nvidia{}", minor);
    for (const std::string& path : Strings{node, "/dev/nvidiactl", "/dev/nvidia-uvm", "/dev/nvidia-modeset"})
        if (!path_exists(testbed_.root() + path))
            testbed_.write(path, "");
    return node;
}

SimulatedGpu Hardware::add_gpu(const Json& gpu) {
    SimulatedGpu added{.address = gpu.at("address"),
                       .resume_time = std::chrono::milliseconds(gpu.value("resume_ms", 0))};
    const std::string driver = gpu.value("driver", "");
    if (gpu.contains("id")) {
        added.sysfs_path = add_pci_gpu(gpu);
    } else {
        added.sysfs_path = "/sys/devices/platform/" + added.address;
        add_device(added.sysfs_path, "platform", driver, false);
    }
    const Json attributes = gpu.value("attributes", Json::object());
    for (const auto& [name, value] : attributes.items())
        testbed_.write(added.sysfs_path + "/" + name, line(value));
    if (gpu.value("drm", !driver.empty() && driver != "vfio-pci"))
        added.nodes = add_drm(added.sysfs_path, gpu);
    if (driver == "nvidia")
        added.nodes = {add_nvidia(gpu)};
    return added;
}

// Its files are all in the recording; only the stand-in driver has to learn of it.
SimulatedGpu Hardware::add_recorded_gpu(const Json& gpu) {
    if (gpu.value("driver", "") == "nvidia") {
        Json& card = nvidia_cards_.emplace_back(gpu);
        card["uuid"] = simulated_uuid(nvidia_cards_.size() - 1);
        testbed_.write("/stand-in/cards.json", dump_json(nvidia_cards_));
    }
    return {.address = gpu.at("address"), .sysfs_path = gpu.at("sysfs_path"), .nodes = gpu.at("nodes")};
}

void Hardware::remove_gpu(const SimulatedGpu& gpu) const {
    namespace fs = std::filesystem;
    fs::remove(testbed_.root() + "/sys/bus/pci/devices/" + gpu.address);
    for (const std::string& name : list_directory(testbed_.root() + gpu.sysfs_path + "/drm")) {
        fs::remove(testbed_.root() + "/sys/class/drm/" + name);
        fs::remove(testbed_.root() + "/dev/dri/" + name);
    }
    fs::remove_all(testbed_.root() + gpu.sysfs_path);
}

void Hardware::add_supplies(const std::string& source) const {
    testbed_.write("/sys/class/power_supply/BAT0/type", "Battery\n");
    testbed_.write("/sys/class/power_supply/AC/type", "Mains\n");
    testbed_.write("/sys/class/power_supply/AC/online", source == "battery" ? "0\n" : "1\n");
}

std::vector<SimulatedGpu> Hardware::add_machine(const Json& machine) {
    std::vector<SimulatedGpu> gpus;
    testbed_.make_directory("/stand-in");
    for (const Json& gpu : machine.value("gpu", Json::array()))
        gpus.push_back(add_gpu(gpu));
    for (const Json& gpu : machine.value("recorded_gpu", Json::array()))
        gpus.push_back(add_recorded_gpu(gpu));
    if (machine.contains("supply"))
        add_supplies(machine["supply"]);
    for (const Json& directory : machine.value("directories", Json::array()))
        testbed_.make_directory(directory);
    const Json files = machine.value("files", Json::object());
    for (const auto& [path, content] : files.items())
        testbed_.write(path, content.get<std::string>());
    const Json links = machine.value("links", Json::object());
    for (const auto& [path, target] : links.items())
        testbed_.link(path, target);
    return gpus;
}

} // namespace gpurun
