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
    constexpr std::array drivers{"nvidia", "nouveau", "amdgpu", "radeon", "i915", "bbswitch"};
    return std::ranges::any_of(drivers, [&](const char* driver) { return contains(text, driver); });
}

bool is_nvidia_core_module(std::string_view name) {
    constexpr std::array others{"drm", "modeset", "uvm", "peermem", "wmi", "gpu", "fs"};
    return name == "nvidia" ||
           (name.starts_with("nvidia_") &&
            std::ranges::none_of(others, [&](const char* part) { return contains(name, part); }));
}

void add_option(ModuleSettings& settings, std::string_view module, std::string_view assignment,
                const std::string& source) {
    const size_t equals = assignment.find('=');
    const auto value = equals == std::string_view::npos ? "" : assignment.substr(equals + 1);
    const auto unquoted = split(value, "\"");
    settings.options.push_back({module_name(module), std::string(assignment.substr(0, equals)),
                                unquoted.empty() ? "" : std::string(unquoted.front()), source});
}

void add_directive(ModuleSettings& settings, std::string_view line, const std::string& file) {
    const auto words = split(line, " \t");
    if (words.size() < 2)
        return;
    const std::string_view last = base_name(words.back());
    if (words[0] == "options") {
        for (size_t i = 2; i < words.size(); ++i)
            add_option(settings, words[1], words[i], file);
    } else if (words[0] == "blacklist" || (words[0] == "alias" && last == "off") ||
               (words[0] == "install" && words.size() == 3 && (last == "false" || last == "true"))) {
        settings.blocks.push_back({module_name(words[1]), file});
    }
}

void add_kernel_arguments(ModuleSettings& settings, SystemReader& system) {
    const auto wanted = [](std::string_view word) {
        return (names_a_gpu_driver(word) && !contains(word, "/")) || word == "nomodeset" ||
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
        fmt::format("/lib/modules/{}/modules.dep", system.attribute("/proc/sys/kernel/osrelease"));
    if (!system.exists(list))
        return nullptr;
    const Strings found = system.lines(list, [](std::string_view line) {
        return contains(line, "nvidia") && is_nvidia_core_module(module_of(line));
    });
    return found.empty() ? "" : module_of(found.front());
}

} // namespace

const ModuleSettings::Option* ModuleSettings::option(std::string_view module, std::string_view name) const {
    const auto found = std::find_if(options.rbegin(), options.rend(), [&](const Option& candidate) {
        return candidate.module == module && candidate.name == name;
    });
    return found == options.rend() ? nullptr : &*found;
}

const ModuleSettings::Block* ModuleSettings::block(std::string_view module) const {
    const auto found = std::ranges::find(blocks, module, &Block::module);
    return found == blocks.end() ? nullptr : &*found;
}

ModuleSettings read_module_settings(SystemReader& system) {
    ModuleSettings settings;
    for (const std::string& file : system.overlaid("modprobe.d", "*.conf"))
        for (const std::string& line : system.lines(file, names_a_gpu_driver))
            add_directive(settings, line, file);
    add_kernel_arguments(settings, system);
    if (const Json module =
            system.observe<Json>("nvidia-module", [&] { return installed_nvidia_module(system); });
        module.is_string())
        settings.nvidia_module = module.get<std::string>();
    return settings;
}

} // namespace gpurun
