#include "diagnosis/power_facts.h"

#include "base/files.h"
#include "machine/discover.h"
#include "settings/settings.h"

namespace gpurun {
namespace {

PciFunction read_function(SystemReader& system, const std::string& path) {
    return {.address = std::string(base_name(path)),
            .sysfs_path = path,
            .vendor = system.attribute(path + "/vendor"),
            .driver = system.link_name(path + "/driver"),
            .pci_class = parse_integer<uint32_t>(system.attribute(path + "/class"), 16).value_or(0),
            .power = {.status = system.attribute(path + "/power/runtime_status"),
                      .state = system.attribute(path + "/power_state"),
                      .control = system.attribute(path + "/power/control")},
            .d3cold_allowed = system.attribute(path + "/d3cold_allowed") != "0"};
}

// The card's `information` file is left alone: older drivers wake the card to write it.
void read_nvidia_state(SystemReader& system, CardFacts& card) {
    const std::string power = system.attribute("/proc/driver/nvidia/gpus/" + card.gpu.address + "/power");
    card.runtime_d3 = field_of(power, "Runtime D3 status");
    const std::string parameters = join(system.lines("/proc/driver/nvidia/params",
                                                     [](std::string_view line) {
                                                         return line.starts_with("DynamicPowerManagement:") ||
                                                                line.starts_with("EnableGpuFirmware:");
                                                     }),
                                        "\n");
    card.power_option = field_of(parameters, "DynamicPowerManagement");
    card.nvidia_uses_gsp = field_of(parameters, "EnableGpuFirmware") != "0";
}

bool lacks_power_resource(SystemReader& system, const CardFacts& card) {
    if (card.bridges.empty())
        return false;
    const std::string node = card.bridges.back().sysfs_path + "/firmware_node";
    // firmware_node is a link; naming a file below it keeps a recording from storing it as a file.
    return system.exists(node + "/path") && !system.exists(node + "/power_resources_D3hot");
}

CardFacts read_card_facts(SystemReader& system, const Gpu& gpu) {
    CardFacts card{.gpu = gpu, .itself = read_function(system, gpu.sysfs_path)};
    for (const std::string& path : sibling_functions(gpu))
        card.siblings.push_back(read_function(system, path));
    for (const std::string& path : bridges_above(gpu))
        card.bridges.push_back(read_function(system, path));
    card.times = read_power_times(system, gpu);
    card.idle_delay_ms =
        parse_integer<uint64_t>(system.attribute(gpu.sysfs_path + "/power/autosuspend_delay_ms"));
    card.firmware_lacks_power_resource = lacks_power_resource(system, card);
    if (gpu.uses_nvidia_driver())
        read_nvidia_state(system, card);
    else if (!gpu.driver.empty())
        card.power_option = system.attribute("/sys/module/" + gpu.driver + "/parameters/runpm");
    return card;
}

} // namespace

std::optional<double> PowerTimes::share_asleep() const {
    if (awake_ms + asleep_ms == 0)
        return std::nullopt;
    return static_cast<double>(asleep_ms) / static_cast<double>(awake_ms + asleep_ms);
}

PowerTimes read_power_times(SystemReader& system, const Gpu& gpu) {
    const auto total = [&](const char* name) {
        return parse_integer<uint64_t>(system.attribute(gpu.sysfs_path + name)).value_or(0);
    };
    return {total("/power/runtime_active_time"), total("/power/runtime_suspended_time")};
}

Strings bridges_above(const Gpu& gpu) {
    Strings bridges;
    for (std::string path = parent_path(gpu.sysfs_path);
         matches_glob("[0-9a-f]*:??:??.?", std::string(base_name(path))); path = parent_path(path))
        bridges.push_back(path);
    return bridges;
}

Strings bridge_addresses(const Gpu& gpu) {
    Strings addresses;
    for (const std::string& path : bridges_above(gpu))
        addresses.emplace_back(base_name(path));
    return addresses;
}

PowerFacts gather_power_facts(SystemReader& system, const Snapshot& machine, const Environment& environment,
                              const Gpu* only) {
    PowerFacts facts{.hybrid = machine.hybrid(), .modules = read_module_settings(system)};
    for (const Gpu& gpu : machine.gpus)
        if (gpu.kind == GpuKind::discrete && (only == nullptr || gpu.address == only->address))
            facts.cards.push_back(read_card_facts(system, gpu));
    facts.tlp = TlpSettings::read(system);
    // Reading /proc/acpi/bbswitch would resume the card's port.
    facts.has_bbswitch = system.exists("/proc/acpi/bbswitch");
    facts.sound_power_save = system.attribute("/sys/module/snd_hda_intel/parameters/power_save") != "0";
    facts.switch_off = system.observe<bool>(
        "switch-off", [&] { return load_settings(environment, SettingsScope::system).power.switch_off; });
    return facts;
}

} // namespace gpurun
