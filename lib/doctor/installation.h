#pragma once

#include "diagnosis/system_reader.h"

namespace gpurun {

struct InstalledLibrary {
    std::string name; // libcuda.so.1
    int bits = 64;
    std::string file; // What the name leads to: libcuda.so.550.120
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(InstalledLibrary, name, bits, file)

// The user-space half of the graphics and compute drivers. It holds no paths, as some lead into homes.
struct Installation {
    std::string distribution; // debian, ubuntu, fedora or arch, also for their derivatives; else empty.
    std::vector<InstalledLibrary> libraries;
    Strings egl_manifests;
    Strings vulkan_manifests;
    bool has_nvidia_modprobe = false; // Setuid, so that the libraries load modules and make nodes themselves.

    const InstalledLibrary* library(std::string_view name, int bits = 64) const;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Installation, distribution, libraries, egl_manifests,
                                                vulkan_manifests, has_nvidia_modprobe)

Installation survey_installation(SystemReader& system, const Environment& environment);

} // namespace gpurun
