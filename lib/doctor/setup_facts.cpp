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
            nodes.insert(fmt::format("/dev/nvidia{}", *gpu.nvidia_minor));
    }
    return nodes;
}

std::string system_group_with_access(const std::string& path) {
    constexpr gid_t first_personal_group = 1000;
    struct stat status {};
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
    const auto sleeps = [](const Gpu& gpu) { return gpu.uses_nvidia_driver() && gpu.power.asleep(); };
    if (std::ranges::none_of(machine.gpus, &Gpu::uses_nvidia_driver) ||
        (cuda_check == CudaCheck::if_awake && std::ranges::any_of(machine.gpus, sleeps)))
        return nullptr;
    const auto run =
        capture({.argv = {sibling_program("gpurunctl"), "cuda-check"}}, std::chrono::seconds(30));
    if (auto answer = run ? decode_text<CudaStart>(run->output) : fail(run.error()))
        return *answer;
    return CudaStart{.code = -1,
                     .cause = run ? "the driver's library crashed" : run.error().message,
                     .remedy = "look for NVRM lines in `journalctl -k`"};
}

std::vector<ConfigLine> lines_in(SystemReader& system, const Strings& files,
                                 const SystemReader::Filter& wanted) {
    std::vector<ConfigLine> found;
    for (const std::string& file : files)
        for (std::string& line : system.lines(file, wanted))
            found.push_back({file, std::move(line)});
    return found;
}

void read_leftovers(SetupFacts& facts, SystemReader& system) {
    facts.removal_rules =
        lines_in(system, system.overlaid("udev/rules.d", "*.rules"), [](std::string_view rule) {
            return contains(lowercase(rule), "0x10de") && contains(rule, "{remove}=\"1\"");
        });
    Strings environments = system.overlaid("environment.d", "*.conf");
    environments.emplace_back("/etc/environment");
    facts.global_steering = lines_in(system, environments, [](std::string_view line) {
        const std::string assignment(line.starts_with("export ") ? trim(line.substr(6)) : line);
        return matches_glob("__NV_PRIME_RENDER_OFFLOAD=*1*", assignment) ||
               matches_glob("__GLX_VENDOR_LIBRARY_NAME=*nvidia*", assignment) ||
               matches_glob("DRI_PRIME=*[1-9]*", assignment);
    });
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
