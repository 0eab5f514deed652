#include "diagnosis/module_settings.h"

#include "base/files.h"

#include <algorithm>
#include <array>

namespace gpurun {
namespace {

constexpr const char* command_line = "the kernel command line";

std::string module_name(std::string_view text) {
    std::string name(text);
    std::ranges::replace(name, '-', '_');
    return name;
}

bool names_a_gpu_driver(std::string_view text) {
    constexpr std::array drivers{"nvidia", "nouveau",  "amdgpu",        "radeon",
                                 "i915",   "bbswitch", "snd_hda_intel", "snd-hda-intel"};
    const std::string lower = lowercase(text);
    return std::ranges::any_of(drivers, [&](const char* driver) { return lower.contains(driver); });
}

bool is_nvidia_core_module(std::string_view name) {
    constexpr std::array others{"drm", "modeset", "uvm", "peermem", "wmi", "gpu", "fs", "vfio", "shield"};
    return name == "nvidia" ||
           (name.starts_with("nvidia_") &&
            std::ranges::none_of(others, [&](const char* part) { return name.contains(part); }));
}

void add_option(ModuleSettings& settings, std::string_view module, std::string_view assignment,
                const std::string& source, const std::string& flaw = "") {
    if (assignment.starts_with('"')) // NVIDIA's manual quotes the whole assignment.
        assignment.remove_prefix(1);
    const size_t equals = assignment.find('=');
    const auto value = equals == std::string_view::npos ? "" : assignment.substr(equals + 1);
    const auto unquoted = split(value, "\"");
    const std::string name = module_name(module);
    settings.options.push_back({is_nvidia_core_module(name) ? "nvidia" : name,
                                module_name(assignment.substr(0, equals)),
                                unquoted.empty() ? "" : std::string(unquoted.front()), source, flaw});
}

// "a = 1" is one assignment to whoever wrote it, and three words to the kernel.
void add_options(ModuleSettings& settings, std::span<const std::string_view> words, const ConfigLine& line) {
    for (size_t i = 2; i < words.size(); ++i) {
        std::string assignment(words[i]);
        std::string flaw;
        while (i + 1 < words.size() && (words[i + 1].starts_with('=') ||
                                        (assignment.ends_with('=') && !words[i + 1].contains('=')))) {
            assignment += words[++i];
            flaw = "it has spaces around its equals sign";
        }
        if (line.follows_bom)
            flaw = "the file starts with a byte-order mark, so modprobe skips its first line";
        else if (words[0] != "options" || words[1] != lowercase(words[1]))
            flaw = formatted("modprobe does not understand the capitals in \"{} {}\"", words[0], words[1]);
        add_option(settings, lowercase(words[1]), assignment, line.file, flaw);
    }
}

void add_directive(ModuleSettings& settings, const ConfigLine& line) {
    const auto words = split(line.text, " \t");
    if (words.size() < 2)
        return;
    const std::string_view last = base_name(words.back());
    if (lowercase(words[0]) == "options")
        add_options(settings, words, line);
    else if (words[0] == "blacklist" || (words[0] == "alias" && last == "off") ||
             (words[0] == "install" && words.size() == 3 && (last == "false" || last == "true")))
        settings.blocks.push_back({module_name(words[1]), line.file});
}

void add_kernel_arguments(ModuleSettings& settings, SystemReader& system) {
    const auto wanted = [](std::string_view word) {
        return (names_a_gpu_driver(word) && !word.contains('/')) || word == "nomodeset" ||
               word.starts_with("pcie_port_pm=");
    };
    for (const std::string& argument : system.words("/proc/cmdline", wanted)) {
        const std::string_view word = argument;
        const std::string_view key = word.substr(0, word.find('='));
        if (key.ends_with("blacklist")) {
            for (const std::string_view module : split(word.substr(key.size()), "=,"))
                settings.blocks.push_back({module_name(module), command_line});
        } else if (const size_t dot = key.find('.'); dot != std::string_view::npos) {
            add_option(settings, key.substr(0, dot), word.substr(dot + 1), command_line);
        } else {
            add_option(settings, "", word, command_line);
        }
    }
}

// "updates/dkms/nvidia-current.ko.xz: kernel/..." names nvidia_current.
std::string module_of(std::string_view dependencies) {
    const std::string_view file = base_name(dependencies.substr(0, dependencies.find(':')));
    return module_name(file.substr(0, file.find(".ko")));
}

// Takes a copy of the reader, as the release of a self-built kernel often has its builder's name in it.
Json installed_nvidia_module(SystemReader system) {
    const std::string list =
        formatted("/lib/modules/{}/modules.dep", system.attribute("/proc/sys/kernel/osrelease"));
    if (!system.exists(list))
        return nullptr;
    const Strings found = system.lines(list, [](std::string_view line) {
        return line.contains("nvidia") && is_nvidia_core_module(module_of(line));
    });
    return found.empty() ? "" : module_of(found.front());
}

} // namespace

std::optional<ModuleSettings::Option> ModuleSettings::option(std::string_view module,
                                                             std::string_view name) const {
    std::optional<Option> found;
    for (Option candidate : options) {
        if (candidate.module != module || lowercase(candidate.name) != lowercase(name))
            continue;
        if (candidate.name != name)
            candidate.flaw = formatted("the name has to be written {}", name);
        if (candidate.flaw.empty() || !found || !found->flaw.empty())
            found = std::move(candidate);
    }
    return found;
}

const ModuleSettings::Block* ModuleSettings::block(std::string_view module) const {
    const auto found = std::ranges::find(blocks, module, &Block::module);
    return found == blocks.end() ? nullptr : &*found;
}

ModuleSettings read_module_settings(SystemReader& system) {
    ModuleSettings settings;
    for (const ConfigLine& line :
         system.config_lines(system.overlaid("modprobe.d", "*.conf"), names_a_gpu_driver))
        add_directive(settings, line);
    add_kernel_arguments(settings, system);
    if (const Json module =
            system.observe<Json>("nvidia-module", [&] { return installed_nvidia_module(system); });
        module.is_string())
        settings.nvidia_module = module.get<std::string>();
    return settings;
}

} // namespace gpurun
