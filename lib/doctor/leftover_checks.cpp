#include "doctor/checks.h"

#include <map>

namespace gpurun {
namespace {

void check_tools(Findings& found, const SetupFacts& facts) {
    for (const SwitchingTool& tool : switching_tools()) {
        if (std::ranges::contains(facts.enabled_services, tool.service))
            found.push_back(
                {.id = "other-tool",
                 .effect = Effect::advice,
                 .summary =
                     tool.name + " is enabled, and may hide, unload or power the card behind gpurun's back",
                 .remedy = "put it in its hybrid mode, then disable it",
                 .command = "sudo systemctl disable --now " + tool.service});
        if (std::ranges::contains(facts.generated_files, tool.generated_file))
            found.push_back({.id = "leftover",
                             .effect = Effect::advice,
                             .summary = formatted("{} has left {}, which fixes the GPU that X runs on",
                                                  tool.name, tool.generated_file),
                             .remedy = "remove it, then log in again",
                             .command = "sudo rm " + tool.generated_file});
    }
}

void check_removal_rules(Findings& found, const SetupFacts& facts) {
    std::map<std::string, bool> removes_gpu;
    for (const ConfigLine& rule : facts.removal_rules)
        removes_gpu[rule.file] |= rule.text.contains("\"0x03") || !rule.text.contains("{class}");
    for (const auto& [file, whole_card] : removes_gpu)
        found.push_back(
            {.id = "removal-rule",
             .effect = whole_card ? Effect::broken : Effect::advice,
             .summary =
                 file +
                 (whole_card
                      ? " removes NVIDIA cards from the PCI bus, as a switching tool's integrated mode does"
                      : " removes the card's sound or USB functions, so its ports lose them; since "
                        "Linux 5.5 it sleeps without that"),
             .remedy = "delete the rules with ATTR{remove} there, rebuild the initramfs and reboot",
             .command = R"(sudo sed -i.bak '/{remove} *= *"1"/d' )" + shell_quote(file)});
}

void check_global_steering(Findings& found, const SetupFacts& facts) {
    if (!facts.power.hybrid)
        return;
    for (const ConfigLine& line : facts.global_steering)
        found.push_back(
            {.id = "global-offload",
             .effect = Effect::keeps_awake,
             .summary = formatted("{} in {} sends every program to the discrete card", line.text, line.file),
             .remedy = "remove that line, then log in again"});
}

} // namespace

const std::vector<SwitchingTool>& switching_tools() {
    static const std::vector<SwitchingTool> tools{
        {"Bumblebee", "bumblebeed.service", ""},
        {"cardwire", "cardwired.service", ""},
        {"EnvyControl", "", "/etc/X11/xorg.conf", "EnvyControl"},
        {"nvidia-prime", "", "/usr/share/X11/xorg.conf.d/11-nvidia-prime.conf"},
        {"nvidia-xrun", "nvidia-xrun-pm.service", ""},
        {"optimus-manager", "optimus-manager.service", "/etc/X11/xorg.conf.d/10-optimus-manager.conf"},
        {"supergfxctl", "supergfxd.service", "/etc/X11/xorg.conf.d/90-nvidia-primary.conf"},
    };
    return tools;
}

Findings check_leftovers(const SetupFacts& facts) {
    Findings found;
    for (const auto check : {check_tools, check_removal_rules, check_global_steering})
        check(found, facts);
    return found;
}

} // namespace gpurun
