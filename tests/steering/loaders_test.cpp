// The real glvnd and Vulkan loaders, with a stand-in for NVIDIA's libraries that only says it was loaded.

#include "tests/simulator/simulation.h"

#include <gmock/gmock.h>

namespace gpurun {
namespace {

using testing::HasSubstr;
using testing::Not;

constexpr const char* loaded = "NVIDIA's library was loaded";

class Loaders : public testing::Test {
protected:
    Loaders() {
        const std::string library = laptop.compile(
            "lib/libGLX_nvidia.so.0",
            formatted("#include <stdio.h>\n__attribute__((constructor)) static void announce(void) "
                      "{{ fputs(\"{}\\n\", stderr); }}",
                      loaded),
            {"-shared", "-fPIC"});
        const auto manifest = [](const std::string& path) {
            return dump_json({{"file_format_version", "1.0.0"},
                              {"ICD", {{"library_path", path}, {"api_version", "1.3.0"}}}});
        };
        laptop.write("egl/10_nvidia.json", manifest(library));
        laptop.write("egl/50_mesa.json", manifest("libEGL_mesa.so.0"));
        laptop.write("home/.local/share/vulkan/icd.d/nvidia_icd.json", manifest(library));
        laptop.environment.set("__EGL_VENDOR_LIBRARY_DIRS", laptop.path("egl"));
        laptop.environment.set("LD_LIBRARY_PATH", laptop.path("lib"));
    }

    // The program itself runs outside the simulation, whose device nodes are no use to Mesa.
    std::string output_of(const std::string& launcher, const std::string& program) const {
        return laptop.shell(formatted("{} env -u LD_PRELOAD {} 2>&1", launcher, program)).output;
    }

    Simulation laptop{"laptop", WithDaemon::no};
};

TEST_F(Loaders, GlxAsksNvidiaOnlyWhenOffloaded) {
    const std::string glxinfo = "xvfb-run --auto-servernum --server-args='-nolisten tcp' glxinfo -B";
    EXPECT_THAT(output_of("gpurun -d", glxinfo), HasSubstr(loaded));
    const std::string integrated = output_of("gpurun -d gpurun -i", glxinfo);
    EXPECT_THAT(integrated, Not(HasSubstr(loaded)));
    EXPECT_THAT(integrated, HasSubstr("OpenGL renderer"));
}

TEST_F(Loaders, EglDoesNotProbeNvidiaInAnIntegratedLaunch) {
    EXPECT_THAT(output_of("", "eglinfo"), HasSubstr(loaded));
    EXPECT_THAT(output_of("gpurun -i gpurun -d", "eglinfo"), HasSubstr(loaded));
    const std::string integrated = output_of("gpurun -i", "eglinfo");
    EXPECT_THAT(integrated, Not(HasSubstr(loaded)));
    EXPECT_THAT(integrated, HasSubstr("Mesa"));
}

TEST_F(Loaders, VulkanDoesNotProbeNvidiaInAnIntegratedLaunch) {
    EXPECT_THAT(output_of("", "vulkaninfo --summary"), HasSubstr(loaded));
    EXPECT_THAT(output_of("gpurun -i gpurun -d", "vulkaninfo --summary"), HasSubstr(loaded));
    const std::string integrated = output_of("gpurun -i", "vulkaninfo --summary");
    EXPECT_THAT(integrated, Not(HasSubstr(loaded)));
    EXPECT_THAT(integrated, HasSubstr("llvmpipe"));
}

TEST_F(Loaders, ASandboxIsGivenNoHostPath) {
    laptop.write("bin/flatpak", "#!/bin/sh\nprintenv\n", 0755);
    const std::string variables = laptop.run({"gpurun", "-i", "flatpak", "run", "org.example.Notes"}).output;
    EXPECT_THAT(variables, HasSubstr("VK_LOADER_DRIVERS_DISABLE=*nvidia*"));
    EXPECT_THAT(variables, Not(HasSubstr("mesa.json")));
}

} // namespace
} // namespace gpurun
