#include "doctor/checks.h"

#include <array>
#include <set>

namespace gpurun {
namespace {

// The package that has a part of the graphics stack, in each family of distributions.
struct Package {
    const char* debian;
    const char* ubuntu; // {} stands for NVIDIA's branch, such as 550.
    const char* fedora;
    const char* arch;
};

constexpr Package glvnd{"libglx0", "libglx0", "libglvnd-glx", "libglvnd"};
constexpr Package mesa_egl{"libegl-mesa0", "libegl-mesa0", "mesa-libEGL", "mesa"};
constexpr Package nvidia_gl{"nvidia-driver-libs", "libnvidia-gl-{}", "xorg-x11-drv-nvidia-libs",
                            "nvidia-utils"};
constexpr Package nvidia_vulkan{"nvidia-vulkan-icd", nvidia_gl.ubuntu, nvidia_gl.fedora, nvidia_gl.arch};

struct MesaVulkan {
    const char* kernel_driver;
    const char* name;
    const char* arch_package;
};
constexpr std::array mesa_vulkan_drivers{MesaVulkan{"amdgpu", "radeon", "vulkan-radeon"},
                                         MesaVulkan{"i915", "intel", "vulkan-intel"},
                                         MesaVulkan{"xe", "intel", "vulkan-intel"}};

// A package whose files were deleted or renamed counts as installed, so these reinstall.
std::string install_command(const Package& package, int bits, const SetupFacts& facts) {
    const std::string& family = facts.installation.distribution;
    const std::string branch = facts.nvidia_version.substr(0, facts.nvidia_version.find('.'));
    if (family == "debian" || family == "ubuntu")
        return formatted("sudo apt install --reinstall {}{}",
                         formatted_with(family == "debian" ? package.debian : package.ubuntu,
                                        std::make_format_args(branch)),
                         bits == 32 ? ":i386" : "");
    if (family == "fedora")
        return formatted("sudo dnf reinstall {0}{1} || sudo dnf install {0}{1}", package.fedora,
                         bits == 32 ? ".i686" : "");
    if (family == "arch")
        return formatted("sudo pacman -S {}{}", bits == 32 ? "lib32-" : "", package.arch);
    return "";
}

bool any_matches(const Strings& names, const std::string& pattern) {
    return std::ranges::any_of(names, [&](const std::string& name) { return matches_glob(pattern, name); });
}

// Each check is made only where the API's loader is installed: without it no program uses that API.
class GraphicsCheck {
public:
    GraphicsCheck(const SetupFacts& facts, const Gpu& gpu, Findings& found)
        : facts_(facts), installed_(facts.installation), gpu_(gpu), found_(found) {}

    void nvidia() {
        if (has("libGL.so.1") && !has("libGLX.so.0"))
            missing("glvnd-missing", "libGL is not glvnd's, so OpenGL programs cannot be moved to it", glvnd);
        if (has("libGLX.so.0") && !has("libGLX_nvidia.so.0"))
            missing("glx-missing", "libGLX_nvidia.so.0 is missing, so OpenGL falls back to another GPU",
                    nvidia_gl);
        if (has("libEGL.so.1") &&
            !(any_matches(installed_.egl_manifests, "*nvidia*") && has("libEGL_nvidia.so.0")))
            missing("egl-missing", "glvnd has no working EGL manifest for it", nvidia_gl);
        if (has("libvulkan.so.1") && !any_matches(installed_.vulkan_manifests, "*nvidia*"))
            missing("vulkan-missing", "the Vulkan loader has no manifest for it", nvidia_vulkan);
        if ((has("libGLX.so.0", 32) || has("libvulkan.so.1", 32)) && has("libGLX_nvidia.so.0") &&
            !has("libGLX_nvidia.so.0", 32))
            missing("32-bit-missing", "NVIDIA's 32-bit libraries are missing, so 32-bit games cannot use it",
                    nvidia_gl, 32);
    }

    void mesa(const MesaVulkan& vulkan) {
        const Package package{"mesa-vulkan-drivers", "mesa-vulkan-drivers", "mesa-vulkan-drivers",
                              vulkan.arch_package};
        const auto has_manifest = [&](const char* architecture) {
            return any_matches(installed_.vulkan_manifests, formatted("{}_icd.json", vulkan.name)) ||
                   any_matches(installed_.vulkan_manifests,
                               formatted("{}_icd.{}.json", vulkan.name, architecture));
        };
        if (has("libEGL.so.1") && !any_matches(installed_.egl_manifests, "*mesa*"))
            missing("egl-missing", "glvnd has no EGL manifest for Mesa, which drives it", mesa_egl);
        if (gpu_.driver == "amdgpu" && any_matches(installed_.vulkan_manifests, "amd_*")) // AMDVLK
            return;
        if (has("libvulkan.so.1") && !has_manifest("[!i]*"))
            missing("vulkan-missing", "the Vulkan loader has no manifest for it", package);
        else if (has("libvulkan.so.1", 32) &&
                 !(has_manifest("i?86") && has(formatted("libvulkan_{}.so", vulkan.name), 32)))
            missing("32-bit-missing", "it has no 32-bit Vulkan driver, so 32-bit games cannot use it",
                    package, 32);
    }

private:
    bool has(std::string_view library, int bits = 64) const {
        return installed_.library(library, bits) != nullptr;
    }

    void missing(const char* id, const char* summary, const Package& package, int bits = 64) {
        // A machine that is not hybrid may well use the card for compute alone.
        const bool matters = facts_.power.hybrid && gpu_.kind == GpuKind::discrete && bits == 64;
        found_.push_back({.id = id,
                          .effect = matters ? Effect::broken : Effect::advice,
                          .gpu = gpu_.address,
                          .summary = summary,
                          .remedy = "install the package that has it",
                          .command = install_command(package, bits, facts_)});
    }

    const SetupFacts& facts_;
    const Installation& installed_;
    const Gpu& gpu_;
    Findings& found_;
};

} // namespace

Findings check_graphics(const SetupFacts& facts) {
    Findings found;
    std::set<std::string> drivers;
    for (const Gpu& gpu : facts.machine.gpus) {
        if ((gpu.nodes.empty() && !facts.power.hybrid) || !drivers.insert(gpu.driver).second)
            continue;
        GraphicsCheck check(facts, gpu, found);
        if (gpu.uses_nvidia_driver())
            check.nvidia();
        for (const MesaVulkan& vulkan : mesa_vulkan_drivers)
            if (gpu.driver == vulkan.kernel_driver)
                check.mesa(vulkan);
    }
    return found;
}

} // namespace gpurun
