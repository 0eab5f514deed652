#include "doctor/installation.h"

#include "base/files.h"
#include "base/paths.h"

#include <sys/stat.h>

#include <algorithm>
#include <array>

namespace gpurun {
namespace {

constexpr std::array libraries_of_interest{"libcuda.so.1",       "libnvidia-ml.so.1",   "libGLX_nvidia.so.0",
                                           "libEGL_nvidia.so.0", "libGL.so.1",          "libGLX.so.0",
                                           "libEGL.so.1",        "libvulkan.so.1",      "libvulkan_radeon.so",
                                           "libvulkan_intel.so", "libvulkan_nouveau.so"};

Strings library_directories(SystemReader& system) {
    Strings directories;
    for (const std::string& file : system.entries("/etc/ld.so.conf.d", "*.conf"))
        for (std::string& line :
             system.lines(file, [](std::string_view text) { return text.starts_with('/'); }))
            directories.push_back(std::move(line));
    for (std::string& multiarch : system.entries("/usr/lib", "*-linux-gnu*"))
        directories.push_back(std::move(multiarch));
    directories.insert(directories.end(), {"/usr/lib64", "/usr/lib", "/usr/lib32", "/run/opengl-driver/lib",
                                           "/run/opengl-driver-32/lib"});
    return directories;
}

std::vector<InstalledLibrary> find_libraries(SystemReader& system) {
    Installation found;
    for (const std::string& directory : library_directories(system)) {
        for (const char* name : libraries_of_interest) {
            const std::string file = real_path(system.locate(directory + "/" + name));
            const int bits = read_attribute(file).starts_with("\177ELF\1") ? 32 : 64;
            if (!file.empty() && found.library(name, bits) == nullptr)
                found.libraries.push_back({name, bits, std::string(base_name(file))});
        }
    }
    return found.libraries;
}

Strings manifests_in(const SystemReader& system, const Strings& bases, const std::string& folder) {
    Strings names;
    for (const std::string& base : bases)
        for (const std::string& path : system.entries(base + folder, "*.json"))
            if (path_exists(system.locate(path))) // Switching tools leave dangling links.
                names.emplace_back(base_name(path));
    return names;
}

std::string distribution_family(SystemReader& system) {
    const auto identifies = [](std::string_view line) {
        return line.starts_with("ID=") || line.starts_with("ID_LIKE=");
    };
    const std::string text = join(system.lines("/etc/os-release", identifies), " ");
    const auto words = split(text, "=\"' ");
    for (const char* family : {"ubuntu", "debian", "fedora", "arch"})
        if (std::ranges::contains(words, family))
            return family;
    return "";
}

bool is_setuid(const std::string& path) {
    struct stat status{};
    return stat(path.c_str(), &status) == 0 && (status.st_mode & S_ISUID) != 0;
}

Installation look_at_installation(SystemReader system, const Environment& environment) {
    Strings vulkan_bases = data_directories(environment);
    vulkan_bases.insert(vulkan_bases.end(), {"/etc", "/etc/xdg", "/run/opengl-driver/share"});
    return {.distribution = distribution_family(system),
            .libraries = find_libraries(system),
            .egl_manifests = manifests_in(system, {"/etc", "/usr/share", "/run/opengl-driver/share"},
                                          "/glvnd/egl_vendor.d"),
            .vulkan_manifests = manifests_in(system, vulkan_bases, "/vulkan/icd.d"),
            .has_nvidia_modprobe = is_setuid(system.locate("/usr/bin/nvidia-modprobe"))};
}

} // namespace

const InstalledLibrary* Installation::library(std::string_view name, int bits) const {
    const auto found = std::ranges::find_if(libraries, [&](const InstalledLibrary& candidate) {
        return candidate.name == name && candidate.bits == bits;
    });
    return found == libraries.end() ? nullptr : &*found;
}

Installation survey_installation(SystemReader& system, const Environment& environment) {
    return system.observe<Installation>(
        "installation", [&] { return look_at_installation(SystemReader(environment), environment); });
}

} // namespace gpurun
