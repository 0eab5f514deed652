#include "diagnosis/obstacles.h"

namespace gpurun {
namespace {

bool is_sound(const PciFunction& function) {
    return function.pci_class >> 8 == 0x0403;
}

Finding forced_on(std::string id, Effect effect, std::string_view whose, const PciFunction& function,
                  const PowerFacts& facts) {
    const std::string control = function.sysfs_path + "/power/control";
    const std::string rule = fmt::format(R"(ACTION=="add|bind", SUBSYSTEM=="pci", KERNEL=="{}", )"
                                         R"(ATTR{{vendor}}=="{}", ATTR{{power/control}}="auto")",
                                         function.address, function.vendor);
    std::string file_name = "gpurun-" + function.address;
    std::ranges::replace(file_name, ':', '-');
    Finding finding{
        .id = std::move(id),
        .effect = effect,
        .summary = fmt::format("power/control is \"on\" for {}, which forbids sleep", whose),
        .remedy = "set it to \"auto\", with a udev rule to keep it so",
        .command =
            fmt::format("echo auto | sudo tee /sys/bus/pci/devices/{}/power/control", function.address),
        .fix = {{Change::Kind::create_file, fmt::format("/etc/udev/rules.d/81-{}.rules", file_name),
                 fmt::format("{}{}\n", fix_heading, rule)}}};
    if (facts.has_tlp) {
        // TLP leaves out the PCI domain.
        const std::string setting =
            fmt::format("RUNTIME_PM_ENABLE+=\"{}\"", function.address.substr(function.address.find(':') + 1));
        finding.summary += "; TLP sets that on mains power (RUNTIME_PM_ON_AC)";
        finding.remedy = fmt::format("set it to \"auto\", with {} in TLP's settings to keep it so", setting);
        finding.fix.push_back({Change::Kind::create_file, fmt::format("/etc/tlp.d/80-{}.conf", file_name),
                               fmt::format("{}{}\n", fix_heading, setting)});
    }
    finding.fix.push_back({Change::Kind::set_attribute, control, "auto"});
    return finding;
}

void add_own_obstacles(Findings& found, const CardFacts& card, const PowerFacts& facts, bool held_by_daemon) {
    const PowerReading& power = card.gpu.power;
    const auto driver = driver_obstacle(card, facts);
    if (driver)
        found.push_back(*driver);
    if (power.status == "error")
        found.push_back({.id = "runtime-error",
                         .effect = Effect::cannot_sleep,
                         .summary = "a change of power state failed, and the kernel no longer attempts any",
                         .remedy = "reboot, and report what the kernel logged to the driver's makers",
                         .command = "journalctl -k -g " + card.gpu.address});
    if (power.status == "unsupported" && !driver)
        found.push_back({.id = "no-runtime-pm",
                         .effect = Effect::cannot_sleep,
                         .summary = "the kernel has runtime power management disabled for it",
                         .remedy = "try a newer kernel and driver"});
    // "auto" achieves nothing without runtime D3, and is the daemon's to set on a card that it switches off.
    const bool moot = (driver && (driver->id == "no-runtime-d3" || driver->id == "not-switched-off")) ||
                      switched_off(card, facts);
    if (power.control == "on" && !held_by_daemon && !moot)
        found.push_back(forced_on("forced-on", Effect::cannot_sleep, "the card", card.itself, facts));
}

void add_sibling_obstacles(Findings& found, const CardFacts& card, const PowerFacts& facts) {
    for (const PciFunction& sibling : card.siblings) {
        if (sibling.power.control == "on")
            found.push_back(
                forced_on("sibling", Effect::cannot_sleep, name_sibling(sibling), sibling, facts));
        else if (is_sound(sibling) && !facts.sound_power_save && sibling.power.status == "active")
            found.push_back(
                {.id = "sound-power-save",
                 .effect = Effect::cannot_sleep,
                 .summary = name_sibling(sibling) + " never idles: snd_hda_intel has power_save=0",
                 .remedy = facts.has_tlp ? "set SOUND_POWER_SAVE_ON_AC=1 in TLP's settings"
                                         : "set power_save=1, for good in a file in /etc/modprobe.d",
                 .command = "echo 1 | sudo tee /sys/module/snd_hda_intel/parameters/power_save"});
    }
}

void add_d3cold_ban(Findings& found, std::string_view whose, const PciFunction& function) {
    if (function.d3cold_allowed)
        return;
    // No fix: it is set on purpose, for hardware that does not come back from D3cold.
    found.push_back({.id = "d3cold-forbidden",
                     .effect = Effect::sleeps_lightly,
                     .summary = fmt::format("d3cold_allowed is 0 for {}, so the power is never cut", whose),
                     .remedy = "set it to 1, unless it works around a card that fails to wake",
                     .command = fmt::format("echo 1 | sudo tee /sys/bus/pci/devices/{}/d3cold_allowed",
                                            function.address)});
}

void add_d3cold_obstacles(Findings& found, const CardFacts& card, const PowerFacts& facts) {
    add_d3cold_ban(found, "the card", card.itself);
    for (const PciFunction& sibling : card.siblings)
        add_d3cold_ban(found, name_sibling(sibling), sibling);
    const auto* port_option = facts.modules.option("", "pcie_port_pm");
    if (port_option != nullptr && port_option->value == "off") {
        found.push_back({.id = "bridge",
                         .effect = Effect::sleeps_lightly,
                         .summary = "pcie_port_pm=off keeps its bridge awake, so the power is never cut",
                         .remedy = "remove that from the kernel command line, then reboot"});
        return;
    }
    for (const PciFunction& bridge : card.bridges) {
        const std::string whose = "its bridge " + bridge.address;
        add_d3cold_ban(found, whose, bridge);
        if (bridge.power.control == "on")
            found.push_back(forced_on("bridge", Effect::sleeps_lightly, whose, bridge, facts));
    }
}

} // namespace

std::string name_sibling(const PciFunction& function) {
    const bool usb = function.pci_class >> 16 == 0x0c;
    return fmt::format("its {}function {}",
                       is_sound(function) ? "sound "
                       : usb              ? "USB "
                                          : "",
                       function.address);
}

Findings sleep_obstacles(const CardFacts& card, const PowerFacts& facts, bool held_by_daemon) {
    Findings found;
    // Given to a virtual machine, or switched off.
    if (!card.gpu.usable() && (!card.gpu.driver.empty() || card.gpu.power.state == "D3cold"))
        return found;
    add_own_obstacles(found, card, facts, held_by_daemon);
    const bool by_switching = facts.switch_off && facts.has_bbswitch && card.gpu.vendor_id == vendor_nvidia;
    if (!by_switching && std::ranges::count(found, "no-runtime-d3", &Finding::id) == 0) {
        add_sibling_obstacles(found, card, facts);
        add_d3cold_obstacles(found, card, facts);
    }
    for (Finding& finding : found)
        finding.gpu = card.gpu.address;
    rank(found);
    return found;
}

} // namespace gpurun
