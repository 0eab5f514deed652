#include "diagnosis/obstacles.h"

namespace gpurun {
namespace {

bool is_sound(const PciFunction& function) {
    return function.pci_class >> 8 == 0x0403;
}

std::string fix_file_name(const PciFunction& function) {
    std::string name = "gpurun-" + function.address;
    std::ranges::replace(name, ':', '-');
    return name;
}

void exempt_from_tlp(Finding& finding, const PciFunction& function, const TlpSettings& tlp) {
    const std::string address = tlp_address(function.address);
    if (tlp.overrides("RUNTIME_PM_ENABLE")) {
        finding.remedy = formatted("add {} to RUNTIME_PM_ENABLE in /etc/tlp.conf", address);
        finding.command = "sudoedit /etc/tlp.conf && sudo tlp start";
        return;
    }
    const std::string setting = formatted("RUNTIME_PM_ENABLE+=\"{}\"", address);
    const std::string file = formatted("/etc/tlp.d/80-{}.conf", fix_file_name(function));
    finding.remedy = formatted("exempt it with {} in TLP's settings", setting);
    finding.command = formatted("echo {} | sudo tee {} && sudo tlp start", shell_quote(setting), file);
    finding.fix.push_back({Change::Kind::create_file, file, formatted("{}{}\n", fix_heading, setting)});
}

void allow_by_udev(Finding& finding, const PciFunction& function) {
    const std::string rule = formatted(R"(ACTION=="add|bind", SUBSYSTEM=="pci", KERNEL=="{}", )"
                                       R"(ATTR{{vendor}}=="{}", ATTR{{power/control}}="auto")",
                                       function.address, function.vendor);
    finding.remedy = "set it to \"auto\", with a udev rule to keep it so";
    finding.command =
        formatted("echo auto | sudo tee /sys/bus/pci/devices/{}/power/control", function.address);
    finding.fix.push_back({Change::Kind::create_file,
                           formatted("/etc/udev/rules.d/81-{}.rules", fix_file_name(function)),
                           formatted("{}{}\n", fix_heading, rule)});
}

// `found` gets `finding`, completed, if the function's power/control is "on" or TLP will make it so.
void add_if_forced_on(Findings& found, Finding finding, std::string_view whose, const PciFunction& function,
                      const PowerFacts& facts) {
    const bool on = function.power.control == "on";
    const auto* tlp = facts.tlp.forcing_on(function.address, function.driver);
    if (!on && tlp == nullptr)
        return;
    finding.summary = formatted("power/control is \"on\" for {}, which forbids sleep", whose);
    if (!on)
        finding = {.id = "tlp",
                   .effect = Effect::advice,
                   .summary = formatted("TLP will forbid sleep for {} when the power source changes, by {}",
                                        whose, tlp->describe())};
    else if (tlp != nullptr)
        finding.summary += "; TLP sets that, by " + tlp->describe();
    if (tlp != nullptr)
        exempt_from_tlp(finding, function, facts.tlp);
    else
        allow_by_udev(finding, function);
    if (on && !finding.fix.empty())
        finding.fix.push_back({Change::Kind::set_attribute, function.sysfs_path + "/power/control", "auto"});
    found.push_back(std::move(finding));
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
    if (!held_by_daemon && !moot)
        add_if_forced_on(found, {.id = "forced-on", .effect = Effect::cannot_sleep}, "the card", card.itself,
                         facts);
}

Finding sound_never_idles(const PciFunction& sound, const PowerFacts& facts) {
    Finding finding{.id = "sound-power-save",
                    .effect = Effect::cannot_sleep,
                    .summary = name_sibling(sound) + " never idles: snd_hda_intel has power_save=0",
                    .remedy = "set power_save=1, for good in a file in /etc/modprobe.d",
                    .command = "echo 1 | sudo tee /sys/module/snd_hda_intel/parameters/power_save"};
    if (const auto* setting = facts.tlp.stopping_sound_power_save()) {
        finding.summary += "; TLP sets that, by " + setting->describe();
        finding.remedy = formatted("set {}=1 in /etc/tlp.conf", setting->name);
    } else if (const auto option = facts.modules.option("snd_hda_intel", "power_save");
               option && option->value == "0") {
        finding.remedy = formatted("change that to 1 in {}", option->source);
    }
    return finding;
}

void add_sibling_obstacles(Findings& found, const CardFacts& card, const PowerFacts& facts) {
    for (const PciFunction& sibling : card.siblings) {
        add_if_forced_on(found, {.id = "sibling", .effect = Effect::cannot_sleep}, name_sibling(sibling),
                         sibling, facts);
        if (is_sound(sibling) && !facts.sound_power_save && sibling.power.status == "active")
            found.push_back(sound_never_idles(sibling, facts));
    }
}

void add_d3cold_ban(Findings& found, std::string_view whose, const PciFunction& function) {
    if (function.d3cold_allowed)
        return;
    // No fix: it is set on purpose, for hardware that does not come back from D3cold.
    found.push_back(
        {.id = "d3cold-forbidden",
         .effect = Effect::sleeps_lightly,
         .summary = formatted("d3cold_allowed is 0 for {}, so the power is never cut", whose),
         .remedy = "set it to 1, unless it works around a card that fails to wake",
         .command = formatted("echo 1 | sudo tee /sys/bus/pci/devices/{}/d3cold_allowed", function.address)});
}

void add_d3cold_obstacles(Findings& found, const CardFacts& card, const PowerFacts& facts) {
    add_d3cold_ban(found, "the card", card.itself);
    for (const PciFunction& sibling : card.siblings)
        add_d3cold_ban(found, name_sibling(sibling), sibling);
    const auto port_option = facts.modules.option("", "pcie_port_pm");
    if (port_option && port_option->value == "off") {
        found.push_back({.id = "bridge",
                         .effect = Effect::sleeps_lightly,
                         .summary = "pcie_port_pm=off keeps its bridge awake, so the power is never cut",
                         .remedy = "remove that from the kernel command line, then reboot"});
        return;
    }
    for (const PciFunction& bridge : card.bridges) {
        const std::string whose = "its bridge " + bridge.address;
        add_d3cold_ban(found, whose, bridge);
        add_if_forced_on(found, {.id = "bridge", .effect = Effect::sleeps_lightly}, whose, bridge, facts);
    }
}

} // namespace

std::string name_sibling(const PciFunction& function) {
    const bool usb = function.pci_class >> 16 == 0x0c;
    return formatted("its {}function {}",
                     is_sound(function) ? "sound "
                     : usb              ? "USB "
                                        : "",
                     function.address);
}

bool expected_to_sleep(const CardFacts& card, const PowerFacts& facts) {
    return facts.hybrid && !card.gpu.is_default && !card.gpu.external;
}

Findings sleep_obstacles(const CardFacts& card, const PowerFacts& facts, bool held_by_daemon) {
    Findings found;
    // Given to a virtual machine, or switched off.
    if (!card.gpu.usable() && (!card.gpu.driver.empty() || card.gpu.power.state == "D3cold"))
        return found;
    add_own_obstacles(found, card, facts, held_by_daemon);
    const bool by_switching = facts.switch_off && facts.has_bbswitch && card.gpu.vendor_id == vendor_nvidia;
    if (!by_switching && !std::ranges::contains(found, "no-runtime-d3", &Finding::id)) {
        add_sibling_obstacles(found, card, facts);
        add_d3cold_obstacles(found, card, facts);
    }
    for (Finding& finding : found)
        finding.gpu = card.gpu.address;
    rank(found);
    return found;
}

} // namespace gpurun
