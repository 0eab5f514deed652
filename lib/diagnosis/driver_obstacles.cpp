#include "diagnosis/obstacles.h"

namespace gpurun {
namespace {

constexpr const char* nvidia_power_option = "NVreg_DynamicPowerManagement";
constexpr const char* after_module_change =
    "then reboot (if the driver is in the initramfs, rebuild that first)";

bool before_turing(const Gpu& gpu) {
    return gpu.device_id < 0x1e00;
}

// The GA100 data-centre chip sits between the two ranges.
bool is_turing(const Gpu& gpu) {
    return gpu.device_id >> 9 == 0x1e00 >> 9 || gpu.device_id >> 8 == 0x21;
}

std::optional<unsigned> option_number(std::string_view text) {
    const std::string digits = lowercase(text);
    return parse_integer<unsigned>(digits, digits.starts_with("0x") ? 16 : 10);
}

Finding without_runtime_d3(const PowerFacts& facts, std::string_view reason) {
    Finding finding{.id = "no-runtime-d3",
                    .effect = Effect::cannot_sleep,
                    .summary = formatted("it has no runtime D3, because {}", reason)};
    if (facts.switch_off) {
        finding.id = "not-switched-off";
        finding.effect = Effect::may_keep_awake;
        finding.remedy = "none is needed: gpurund unloads the driver once nothing has the card open";
    } else if (facts.hybrid) {
        finding.remedy = "set `switch_off = true` under [power] in /etc/gpurun/config.toml, and gpurund "
                         "loads the driver only while a program needs it";
        if (!facts.has_bbswitch)
            finding.remedy += "; older laptops also need the bbswitch module to cut the power";
    }
    return finding;
}

Finding nvidia_option_off(const PowerFacts& facts) {
    Finding finding{.id = "driver-setting",
                    .effect = Effect::cannot_sleep,
                    .summary = "the nvidia driver has runtime D3 turned off"};
    const auto option = facts.modules.option("nvidia", nvidia_power_option);
    if (!option) {
        const std::string installed = facts.modules.nvidia_module.value_or("");
        const std::string module = installed.empty() ? "nvidia" : installed;
        const std::string line = formatted("options {} {}=0x02", module, nvidia_power_option);
        constexpr const char* file = "/etc/modprobe.d/gpurun-runtime-d3.conf";
        finding.summary += ", as it has by default on Turing cards and in desktops";
        finding.remedy = formatted("set {}=0x02, {}", nvidia_power_option, after_module_change);
        finding.command = formatted("echo {} | sudo tee {}", shell_quote(line), file);
        finding.fix = {{Change::Kind::create_file, file, formatted("{}{}\n", fix_heading, line)}};
    } else if (!option->flaw.empty()) {
        finding.summary += formatted(": the option in {} has no effect, as {}", option->source, option->flaw);
        finding.remedy =
            formatted("make it read `options nvidia {}=0x02`, {}", nvidia_power_option, after_module_change);
    } else if (const unsigned value = option_number(option->value).value_or(0); value == 1 || value == 2) {
        finding.summary += formatted(": it was loaded without the option that {} sets", option->source);
        finding.remedy = "reboot; if that does not help, rebuild the initramfs and reboot again";
    } else {
        finding.summary += formatted(" by {}={} in {}", option->name, option->value, option->source);
        finding.remedy = formatted("change the value to 0x02, {}", after_module_change);
    }
    return finding;
}

std::optional<Finding> nvidia_obstacle(const CardFacts& card, const PowerFacts& facts) {
    if (card.runtime_d3.starts_with("Enabled"))
        return std::nullopt;
    if (before_turing(card.gpu))
        return without_runtime_d3(facts, "NVIDIA's driver has it only for Turing and later cards");
    if (card.firmware_lacks_power_resource)
        return without_runtime_d3(facts, "the firmware offers no way to cut its port's power (ACPI _PR3)");
    if (card.runtime_d3 == "Not supported" && is_turing(card.gpu) && card.nvidia_uses_gsp)
        return Finding{.id = "turing-firmware",
                       .effect = Effect::cannot_sleep,
                       .summary = "on Turing cards the nvidia driver has no runtime D3 while it uses the GSP "
                                  "firmware, which the open kernel modules always do",
                       .remedy = formatted("use the proprietary kernel modules with the option "
                                           "NVreg_EnableGpuFirmware=0, {}",
                                           after_module_change)};
    if (card.runtime_d3 == "Not supported")
        return without_runtime_d3(facts, "the nvidia driver does not support it on this machine");
    // The status is "?" until a program first uses the card; the option tells what it will be.
    if (card.runtime_d3.starts_with("Disabled") || card.power_option == "0" ||
        (card.power_option == "3" && is_turing(card.gpu)))
        return nvidia_option_off(facts);
    return std::nullopt;
}

std::optional<Finding> runpm_obstacle(const CardFacts& card, const PowerFacts& facts) {
    // Only root may read nouveau's parameters.
    const auto option = facts.modules.option(card.gpu.driver, "runpm");
    if (card.power_option != "0" &&
        (!card.power_option.empty() || !option || option->value != "0" || !option->flaw.empty()))
        return std::nullopt;
    return Finding{.id = "driver-setting",
                   .effect = Effect::cannot_sleep,
                   .summary = formatted("the {} driver has runtime power management turned off by runpm=0{}",
                                        card.gpu.driver, option ? " in " + option->source : ""),
                   .remedy = formatted("remove that option, {}", after_module_change)};
}

} // namespace

bool switched_off(const CardFacts& card, const PowerFacts& facts) {
    return facts.switch_off && card.gpu.vendor_id == vendor_nvidia && card.gpu.driver.empty();
}

SleepsWhen sleeps_when(const CardFacts& card, const PowerFacts& facts) {
    // The others take a power reference for each request, not for an open file.
    if (!card.gpu.uses_nvidia_driver() || card.runtime_d3.contains("fine-grained"))
        return SleepsWhen::idle;
    const auto obstacle = nvidia_obstacle(card, facts);
    return obstacle && obstacle->id == "not-switched-off" ? SleepsWhen::unloaded : SleepsWhen::closed;
}

std::optional<Finding> driver_obstacle(const CardFacts& card, const PowerFacts& facts) {
    if (card.gpu.uses_nvidia_driver())
        return nvidia_obstacle(card, facts);
    if (!card.gpu.driver.empty())
        return runpm_obstacle(card, facts);
    if (switched_off(card, facts) && facts.has_bbswitch)
        return std::nullopt;
    return Finding{.id = "no-driver",
                   .effect = Effect::cannot_sleep,
                   .summary = "no driver is bound to it, so nothing powers it down",
                   .remedy = switched_off(card, facts)
                                 ? "install the bbswitch module, through which gpurund cuts the power"
                                 : "load its driver; `gpurunctl doctor` says what stops that"};
}

} // namespace gpurun
