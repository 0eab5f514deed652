#include "tests/simulator/simulation.h"

#include <gmock/gmock.h>

namespace gpurun {
namespace {

using testing::IsEmpty;
using testing::IsSupersetOf;
using testing::UnorderedElementsAre;
using testing::UnorderedElementsAreArray;

const Strings nvidia_offload{"__GLX_VENDOR_LIBRARY_NAME=nvidia", "__NV_PRIME_RENDER_OFFLOAD=1",
                             "__VK_LAYER_NV_optimus=NVIDIA_only"};
const std::string prime_run = "env " + join(nvidia_offload, " ");

// What `prefix` adds to the environment, but for gpurun's own variables and those of CUDA.
Strings graphics_variables(const Simulation& machine, const std::string& prefix) {
    const Captured steered = machine.shell(prefix + " printenv");
    EXPECT_EQ(steered.status, 0) << steered.error;
    const std::string plain = "\n" + machine.shell("printenv").output;
    Strings added;
    for (const std::string_view line : split(steered.output, "\n"))
        if (!plain.contains(formatted("\n{}\n", line)) && !line.starts_with("GPURUN_") &&
            !line.starts_with("CUDA_"))
            added.emplace_back(line);
    return added;
}

Strings graphics_variables(const std::string& machine, const std::string& prefix) {
    return graphics_variables(Simulation(machine, WithDaemon::no), prefix);
}

TEST(Steering, OffloadsToNvidia) {
    EXPECT_THAT(graphics_variables("laptop", "gpurun -d"), UnorderedElementsAreArray(nvidia_offload));
    EXPECT_THAT(graphics_variables("docked", "gpurun -d"), UnorderedElementsAreArray(nvidia_offload));
}

TEST(Steering, NamesAMesaCardByItsAddress) {
    EXPECT_THAT(graphics_variables("amd-amd", "gpurun -d"),
                UnorderedElementsAre("DRI_PRIME=pci-0000_03_00_0"));
    EXPECT_THAT(graphics_variables("nouveau", "gpurun -d"),
                UnorderedElementsAre("DRI_PRIME=pci-0000_01_00_0"));
}

TEST(Steering, SetsNothingForTheCardThatDrivesTheDisplay) {
    for (const char* machine : {"desktop", "mux"}) {
        EXPECT_THAT(graphics_variables(machine, "gpurun -d"), IsEmpty()) << machine;
        EXPECT_THAT(graphics_variables(machine, "gpurun"), IsEmpty()) << machine;
    }
}

TEST(Steering, LeavesAProgramAloneWithoutEvidence) {
    EXPECT_THAT(graphics_variables("laptop", "gpurun"), IsEmpty());
}

TEST(Steering, MovesToTheIntegratedGpuOfADesktopWithoutMaskingTheDisplaysDriver) {
    const Strings variables = graphics_variables("desktop", "gpurun -i");
    EXPECT_THAT(variables, IsSupersetOf({"DRI_PRIME=pci-0000_00_02_0", "__GLX_VENDOR_LIBRARY_NAME=mesa"}));
    EXPECT_FALSE(join(variables, " ").contains("DISABLE"));
}

TEST(Steering, MasksOnlyADriverThatNothingNeeds) {
    EXPECT_THAT(graphics_variables("laptop", "gpurun -i"),
                IsSupersetOf({"VK_LOADER_DRIVERS_DISABLE=*nvidia*"}));
    for (const char* machine : {"docked", "amd-amd", "intel-arc"})
        EXPECT_FALSE(join(graphics_variables(machine, "gpurun -i"), " ").contains("DISABLE")) << machine;
}

TEST(Steering, ANestedLaunchReplacesTheOuterOne) {
    const Simulation laptop("laptop", WithDaemon::no);
    for (const std::string inner : {"gpurun -i", "gpurun -d", "gpurun"})
        for (const std::string outer : {"gpurun -i ", "gpurun -d "})
            EXPECT_THAT(graphics_variables(laptop, outer + inner),
                        UnorderedElementsAreArray(graphics_variables(laptop, inner)))
                << outer << inner;
}

TEST(Steering, OnlyAFlagOverridesPrimeRun) {
    const Simulation laptop("laptop", WithDaemon::no);
    EXPECT_THAT(graphics_variables(laptop, prime_run + " gpurun"), UnorderedElementsAreArray(nvidia_offload));
    EXPECT_EQ(laptop.shell(prime_run + " gpurun printenv GPURUN_GPU").output, "0000:01:00.0\n");
    EXPECT_THAT(graphics_variables(laptop, prime_run + " gpurun -i"),
                UnorderedElementsAreArray(graphics_variables(laptop, "gpurun -i")));
}

TEST(Steering, ClearsASessionsMaskOfTheChosenCard) {
    const std::string masks = "VK_LOADER_DRIVERS_DISABLE='*nvidia*,*lvp*' VK_LOADER_DRIVERS_SELECT='*intel*' "
                              "__EGL_VENDOR_LIBRARY_FILENAMES=/50_mesa.json";
    Strings expected = nvidia_offload;
    expected.emplace_back("VK_LOADER_DRIVERS_DISABLE=*lvp*");
    EXPECT_THAT(graphics_variables("laptop", masks + " gpurun -d"), UnorderedElementsAreArray(expected));
}

TEST(Steering, NeverHidesCudaOnItsOwn) {
    const Simulation laptop("laptop", WithDaemon::no);
    EXPECT_EQ(laptop.run({"gpurun", "printenv", "CUDA_VISIBLE_DEVICES"}).status, 1);
}

TEST(Steering, GraphicsAndCudaLandOnTheSameCard) {
    const Simulation twins("twin-cards", WithDaemon::no);
    const Captured steered =
        twins.run({"gpurun", "--gpu", "1", "printenv", "__NV_PRIME_RENDER_OFFLOAD_PROVIDER",
                   "CUDA_DEVICE_ORDER", "CUDA_VISIBLE_DEVICES"});
    EXPECT_THAT(steered.output, testing::StartsWith("NVIDIA-G1\nPCI_BUS_ID\n1"));

    twins.testbed.write("/sys/bus/pci/devices/" +
                            twins.run_json({"gpurunctl", "list", "--json"})["gpus"][1].value("pci", "") +
                            "/removable",
                        "removable\n");
    EXPECT_EQ(
        twins.shell("gpurun -d printenv __NV_PRIME_RENDER_OFFLOAD_PROVIDER CUDA_VISIBLE_DEVICES").output,
        "NVIDIA-G1\n1,0\n");
}

} // namespace
} // namespace gpurun
