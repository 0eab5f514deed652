#include "doctor/setup_facts.h"

#include "base/files.h"
#include "base/paths.h"
#include "base/process.h"
#include "doctor/checks.h"
#include "settings/settings.h"

#include <grp.h>
#include <sys/stat.h>

#include <algorithm>
#include <set>

namespace gpurun {
namespace {

std::set<std::string> expected_nodes(const Snapshot& machine) {
    std::set<std::string> nodes;
    for (const Gpu& gpu : machine.gpus) {
        if (gpu.kind != GpuKind::other && !gpu.render_node().empty())
            nodes.insert(gpu.render_node());
        if (gpu.uses_nvidia_driver())
            nodes.insert({"/dev/nvidiactl", "/dev/nvidia-uvm"});
        if (gpu.nvidia_minor)
            nodes.insert(formatted("/dev/nvidia{}", *gpu.nvidia_minor));
    }
    return nodes;
}

std::string system_group_with_access(const std::string& path) {
    constexpr gid_t first_personal_group = 1000;
    struct stat status{};
    if (stat(path.c_str(), &status) != 0 || (status.st_mode & S_IWGRP) == 0 || status.st_gid == 0 ||
        status.st_gid >= first_personal_group)
        return "";
    const group* owner = getgrgid(status.st_gid);
    return owner != nullptr ? owner->gr_name : "";
}

void read_nodes(SetupFacts& facts, SystemReader& system) {
    std::vector<DeniedNode> denied;
    for (const std::string& node : expected_nodes(facts.machine)) {
        if (!system.exists(node))
            facts.missing_nodes.push_back(node);
        else if (access(system.locate(node).c_str(), R_OK | W_OK) != 0)
            denied.push_back({node, system_group_with_access(system.locate(node))});
    }
    facts.denied_nodes = system.observe<std::vector<DeniedNode>>("denied-nodes", [&] { return denied; });
}

// An EFI variable's file has four bytes of attributes before the value.
bool secure_boot_is_on(const SystemReader& system) {
    return std::ranges::any_of(system.entries("/sys/firmware/efi/efivars", "SecureBoot-*"),
                               [&](const std::string& variable) {
                                   const std::string bytes = read_attribute(system.locate(variable));
                                   return bytes.size() == 5 && bytes.back() == 1;
                               });
}

// Null when CUDA was not tried. cuInit wakes every NVIDIA card, and may hang on a broken one.
Json try_cuda(const Snapshot& machine, CudaCheck cuda_check) {
    // One that is awake now may fall asleep before cuInit comes, or else be kept from it.
    const auto sleeps = [](const Gpu& gpu) {
        return gpu.uses_nvidia_driver() &&
               (gpu.power.asleep() || (gpu.power.control == "auto" && !gpu.drives_display()));
    };
    if (std::ranges::none_of(machine.gpus, &Gpu::uses_nvidia_driver) ||
        (cuda_check == CudaCheck::if_harmless && std::ranges::any_of(machine.gpus, sleeps)))
        return nullptr;
    const auto run =
        capture({.argv = {sibling_program("gpurunctl"), "cuda-check"}}, std::chrono::seconds(30));
    if (auto answer = run ? decode_text<CudaStart>(run->output) : fail(run.error()))
        return *answer;
    return CudaStart{.code = -1,
                     .cause = run ? "the driver's library crashed" : run.error().message,
                     .remedy = "look for NVRM lines in `journalctl -k`"};
}

std::string without_any(std::string_view text, std::string_view characters) {
    std::string rest(text);
    std::erase_if(rest, [&](char c) { return characters.find(c) != std::string_view::npos; });
    return rest;
}

bool removes_nvidia_function(std::string_view rule) {
    return lowercase(rule).contains("0x10de") && without_any(rule, " \t").contains("{remove}=\"1\"");
}

bool offloads(std::string_view line, const Snapshot& machine) {
    const std::string assignment =
        without_any(line.starts_with("export ") ? line.substr(6) : line, " \t\"'!");
    const auto names_card = [&](const Gpu& gpu) {
        return gpu.kind == GpuKind::discrete &&
               (assignment == "DRI_PRIME=" + gpu.pci_id() ||
                without_any(assignment, "_") == "DRIPRIME=pci-" + without_any(gpu.address, ":."));
    };
    return assignment == "__NV_PRIME_RENDER_OFFLOAD=1" || assignment == "__GLX_VENDOR_LIBRARY_NAME=nvidia" ||
           assignment == "DRI_PRIME=1" || std::ranges::any_of(machine.gpus, names_card);
}

void read_leftovers(SetupFacts& facts, SystemReader& system) {
    facts.removal_rules =
        system.config_lines(system.overlaid("udev/rules.d", "*.rules"), removes_nvidia_function);
    Strings environments = system.overlaid("environment.d", "*.conf");
    environments.emplace_back("/etc/environment");
    std::ranges::move(system.entries("/etc/profile.d", "*.sh"), std::back_inserter(environments));
    facts.global_steering = system.config_lines(
        environments, [&](std::string_view line) { return offloads(line, facts.machine); });
    const Strings targets = system.entries("/etc/systemd/system", "*.wants");
    for (const SwitchingTool& tool : switching_tools()) {
        const auto wants = [&](const std::string& target) {
            return system.exists(target + "/" + tool.service);
        };
        if (!tool.service.empty() && std::ranges::any_of(targets, wants))
            facts.enabled_services.push_back(tool.service);
        const auto signs = [&](std::string_view word) { return word == tool.signature; };
        if (!tool.generated_file.empty() && system.exists(tool.generated_file) &&
            (tool.signature.empty() || !system.words(tool.generated_file, signs).empty()))
            facts.generated_files.push_back(tool.generated_file);
    }
}

} // namespace

SetupFacts gather_setup_facts(SystemReader& system, const Snapshot& machine, const Environment& environment,
                              Activity activity, CudaCheck cuda_check) {
    SetupFacts facts{.machine = machine,
                     .power = gather_power_facts(system, machine, environment),
                     .installation = survey_installation(system, environment),
                     .activity = std::move(activity),
                     .nvidia_version = system.attribute("/sys/module/nvidia/version"),
                     .nvidia_uvm_loaded = system.exists("/sys/module/nvidia_uvm"),
                     .nvidia_drm_loaded = system.exists("/sys/module/nvidia_drm")};
    facts.secure_boot = system.observe<bool>("secure-boot", [&] { return secure_boot_is_on(system); });
    read_nodes(facts, system);
    read_leftovers(facts, system);
    facts.settings_warnings = system.observe<Strings>(
        "settings-warnings", [&] { return load_settings(environment, SettingsScope::system).warnings; });
    const Json cuda = system.observe<Json>("cuda", [&] { return try_cuda(machine, cuda_check); });
    if (const auto start = decode<CudaStart>(cuda); !cuda.is_null() && start)
        facts.cuda = *start;
    return facts;
}

} // namespace gpurun
