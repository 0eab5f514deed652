#include "tests/diagnosis/patient.h"

#include "base/files.h"

#include <sys/stat.h>

namespace gpurun {
namespace {

const std::string fix_file = "/etc/modprobe.d/gpurun-runtime-d3.conf";

void install_library(const Patient& machine, const std::string& name, int bits = 64,
                     const std::string& release = "") {
    const std::string directory = bits == 64 ? "/usr/lib/x86_64-linux-gnu/" : "/usr/lib/i386-linux-gnu/";
    const std::string file = release.empty() ? name : name.substr(0, name.rfind('.') + 1) + release;
    machine.testbed.write(directory + file, bits == 64 ? "\177ELF\2" : "\177ELF\1");
    if (file != name)
        machine.testbed.link(directory + name, file);
}

TEST(Doctor, FindsNothingWrongWithASoundMachine) {
    for (const char* name : {"laptop", "amd-amd", "cuda-4", "no-gpu", "arm-board", "nouveau", "mux"}) {
        const Captured doctor = Patient(name).run({"gpurunctl", "doctor"});
        EXPECT_EQ(doctor.status, 0) << name << "\n" << doctor.output;
        EXPECT_THAT(doctor.output, HasSubstr("No problems found."));
    }
}

TEST(Doctor, FixesATuringLaptopAfterAskingAndUndoesIt) {
    const Patient laptop;
    laptop.make_turing_without_runtime_d3();
    EXPECT_EQ(laptop.run({"gpurunctl", "doctor"}).status, 1);
    EXPECT_THAT(laptop.run({"gpurunctl", "status"}).output, HasSubstr("cannot sleep"));

    for (const char* refusal : {"echo n", "echo", "true"}) {
        const Captured asked = laptop.shell(formatted("{} | gpurunctl doctor --fix", refusal));
        EXPECT_EQ(asked.status, 1);
        EXPECT_THAT(asked.output, HasSubstr("create " + fix_file));
        EXPECT_FALSE(path_exists(laptop.file(fix_file)));
    }
    EXPECT_THAT(laptop.shell("echo Y | gpurunctl doctor --fix").output, HasSubstr("Reboot"));
    EXPECT_THAT(read_attribute(laptop.file(fix_file)),
                HasSubstr("\noptions nvidia NVreg_DynamicPowerManagement=0x02"));
    EXPECT_THAT(field(laptop.faults(), "driver-setting", "remedy"), testing::StartsWith("reboot"));
    EXPECT_THAT(laptop.run({"gpurunctl", "doctor", "--fix"}).output, HasSubstr("nothing that --fix"));

    EXPECT_EQ(laptop.run({"gpurunctl", "doctor", "--undo"}).output, "removed " + fix_file + "\n");
    EXPECT_FALSE(path_exists(laptop.file(fix_file)));
    EXPECT_EQ(laptop.run({"gpurunctl", "doctor", "--undo"}).output, "There is nothing to undo.\n");
}

TEST(Doctor, UndoRestoresAttributesAndKeepsEditedFiles) {
    const Patient laptop;
    laptop.make_turing_without_runtime_d3();
    laptop.set(audio, "power/control", "on");
    ASSERT_EQ(laptop.run({"gpurunctl", "doctor", "--fix", "-y"}).status, 0);
    laptop.testbed.write(fix_file, "# mine now\n");
    EXPECT_EQ(laptop.run_json({"gpurunctl", "doctor", "--undo", "--json"})["undone"].size(), 3U);
    EXPECT_EQ(laptop.attribute(audio, "power/control"), "on");
    EXPECT_THAT(list_directory(laptop.file("/etc/udev/rules.d")), IsEmpty());
    EXPECT_EQ(read_attribute(laptop.file(fix_file)), "# mine now");
}

TEST(Doctor, AFixThatFailsChangesNothing) {
    const Patient laptop;
    laptop.make_turing_without_runtime_d3();
    laptop.set(audio, "power/control", "on");
    laptop.testbed.write("/etc/udev/rules.d/81-gpurun-0000-01-00.1.rules", "# mine\n");
    const Captured fix = laptop.run({"gpurunctl", "doctor", "--fix", "-y"});
    EXPECT_EQ(fix.status, 1);
    EXPECT_THAT(fix.error, HasSubstr("move it away"));
    EXPECT_FALSE(path_exists(laptop.file(fix_file)));

    for (const char* journal : {"{", R"({"format": 2, "changes": []})"}) {
        laptop.testbed.write("/var/lib/gpurun/fixes.json", journal);
        EXPECT_THAT(laptop.run({"gpurunctl", "doctor", "--undo"}).error, HasSubstr("fixes.json"));
        EXPECT_EQ(read_attribute(laptop.file("/var/lib/gpurun/fixes.json")), journal);
    }
}

TEST(Doctor, ReadsModprobeFilesAsPeopleSaveThem) {
    const Patient laptop;
    laptop.make_turing_without_runtime_d3();
    const std::initializer_list<std::pair<const char*, const char*>> cases{
        {"# Jos\xe9's\r\n\r\n  options\tnvidia  NVreg_DynamicPowerManagement=0x00\r\n", "=0x00 in /etc/"},
        {"options nvidia-current NVreg_A=1 \\\r\n \"NVreg_DynamicPowerManagement=0\"", "=0 in /etc/"},
        {"options nvidia NVreg_DynamicPowerManagement=\"0X02\" # sleep", "loaded without the option"},
        {"\xEF\xBB\xBF# power\noptions nvidia NVreg_DynamicPowerManagement=2\n", "loaded without the option"},
        {"\xEF\xBB\xBFoptions nvidia NVreg_DynamicPowerManagement=2\n", "byte-order mark"},
        {"options nvidia NVreg_DynamicPowerManagement = 2\n", "spaces around"},
        {"options nvidia nvreg_dynamicpowermanagement=2\n", "written NVreg_DynamicPowerManagement"},
        {"Options NVIDIA NVreg_DynamicPowerManagement=2\n", "capitals"},
        {"#options nvidia NVreg_DynamicPowerManagement=0\n", "by default"}};
    for (const auto& [text, expected] : cases) {
        laptop.testbed.write("/etc/modprobe.d/my nvidia.conf", text);
        EXPECT_THAT(field(laptop.faults(), "driver-setting"), HasSubstr(expected)) << text;
    }
}

TEST(Doctor, ReadsTlpSettingsInTlpsOrder) {
    const Patient laptop;
    laptop.set(card, "power/control", "on");
    laptop.testbed.write("/usr/share/tlp/defaults.conf", "RUNTIME_PM_ON_AC=on\n");
    laptop.testbed.write("/etc/tlp.d/10-mine.conf", "RUNTIME_PM_DRIVER_DENYLIST=\"nouveau\"\n");
    const std::initializer_list<std::pair<const char*, bool>> cases{
        {"", true},
        {"RUNTIME_PM_ON_AC=\"auto\"  # quiet\r\n", false},
        {"TLP_ENABLE=0\r\n", false},
        {"RUNTIME_PM_DRIVER_BLACKLIST+=\"nvidia\"\n", false},
        {"RUNTIME_PM_ON_AC=auto\nRUNTIME_PM_DISABLE=\"00:14.0 01:00.0\"", true}};
    for (const auto& [text, blamed] : cases) {
        laptop.testbed.write("/etc/tlp.conf", text);
        EXPECT_EQ(field(laptop.faults(), "forced-on").contains("TLP"), blamed) << text;
    }
    // A file in tlp.d would have no effect.
    laptop.testbed.write("/etc/tlp.conf", "RUNTIME_PM_ENABLE=\"00:14.0\"\n");
    EXPECT_EQ(field(laptop.faults(), "forced-on", "remedy"),
              "add 01:00.0 to RUNTIME_PM_ENABLE in /etc/tlp.conf");
}

TEST(Doctor, SuggestsSwitchingOffBeforeTuring) {
    const Patient laptop;
    laptop.set(card, "device", "0x1c8d");
    laptop.set_runtime_d3("Not supported");
    laptop.keep_awake();
    EXPECT_THAT(field(laptop.faults(), "no-runtime-d3", "remedy"), HasSubstr("switch_off = true"));
}

TEST(Doctor, SaysWhyNoDriverIsBound) {
    const Patient laptop;
    laptop.unbind();
    EXPECT_THAT(verdicts(laptop.faults()), ElementsAre("no-driver: broken"));
    laptop.testbed.write("/sys/firmware/efi/efivars/SecureBoot-8be4df61", std::string("\6\0\0\0\1", 5));
    EXPECT_THAT(field(laptop.faults(), "secure-boot", "command"), HasSubstr("mokutil --import"));
    laptop.testbed.write("/etc/modprobe.d/blacklist-nvidia.conf", "blacklist nvidia\r\n");
    EXPECT_THAT(field(laptop.faults(), "module-blocked"), HasSubstr("blacklist-nvidia.conf"));
    install_library(laptop, "libnvidia-ml.so.1");
    laptop.testbed.write("/proc/sys/kernel/osrelease", "6.12.0\n");
    laptop.testbed.write("/lib/modules/6.12.0/modules.dep", "kernel/nvidia-wmi-ec-backlight.ko.xz:\n");
    EXPECT_EQ(field(laptop.faults(), "module-missing", "command"), "sudo dkms autoinstall");
}

TEST(Doctor, FindsMissingManifestsAnd32BitLibraries) {
    const Patient laptop;
    laptop.testbed.write("/etc/os-release", "ID=pop\nID_LIKE=\"ubuntu debian\"\n");
    for (const char* name :
         {"libGLX.so.0", "libEGL.so.1", "libvulkan.so.1", "libGLX_nvidia.so.0", "libEGL_nvidia.so.0"})
        install_library(laptop, name);
    laptop.testbed.write("/usr/share/glvnd/egl_vendor.d/50_mesa.json", "{}");
    laptop.testbed.write("/usr/share/vulkan/icd.d/intel_icd.x86_64.json", "{}");
    const Json faults = laptop.faults();
    EXPECT_THAT(verdicts(faults), ElementsAre("egl-missing: broken", "vulkan-missing: broken"));
    EXPECT_EQ(field(faults, "egl-missing", "command"), "sudo apt install --reinstall libnvidia-gl-580");

    laptop.testbed.write("/usr/share/glvnd/egl_vendor.d/10_nvidia.json", "{}");
    laptop.testbed.write("/etc/vulkan/icd.d/nvidia_icd.json", "{}");
    EXPECT_THAT(verdicts(laptop.faults()), IsEmpty());
    install_library(laptop, "libvulkan.so.1", 32);
    EXPECT_THAT(verdicts(laptop.faults()), ElementsAre("32-bit-missing: advice", "32-bit-missing: advice"));
}

TEST(Doctor, FindsALibraryOfAnotherReleaseWithoutStartingCuda) {
    Patient laptop;
    install_library(laptop, "libcuda.so.1", 64, "580.65.06");
    EXPECT_THAT(verdicts(laptop.faults()), IsEmpty());
    install_library(laptop, "libcuda.so.1", 64, "590.44.01");
    EXPECT_THAT(field(laptop.faults(), "version-mismatch"),
                AllOf(HasSubstr("580.65.06"), HasSubstr("590.44.01")));
    EXPECT_EQ(laptop.wakes(card), 0U);
}

TEST(Doctor, ExplainsWhyCudaDoesNotStart) {
    const Patient server("cuda-4");
    server.testbed.write("/stand-in/cuda-init-error", "802");
    EXPECT_THAT(field(server.faults(), "cuda", "remedy"), HasSubstr("fabricmanager"));
}

TEST(Doctor, FindsANodeThatTheUserMayNotOpen) {
    if (geteuid() == 0)
        GTEST_SKIP() << "root may open any node";
    const Patient laptop;
    chmod(laptop.file("/dev/nvidia-uvm").c_str(), 0);
    EXPECT_EQ(field(laptop.faults(), "permission"), "this user may not open /dev/nvidia-uvm");
}

TEST(Doctor, FindsWhatOtherToolsLeft) {
    const Patient laptop;
    laptop.testbed.write(
        "/etc/udev/rules.d/50-it's mine.rules",
        "ACTION==\"add\", ATTR{vendor}==\"0x10DE\", ATTR{class}==\"0x03[0-9]*\", ATTR{remove} = \"1\"\r\n");
    laptop.testbed.write("/etc/systemd/system/graphical.target.wants/bumblebeed.service", "");
    laptop.testbed.write("/etc/X11/xorg.conf", "# Automatically generated by EnvyControl\n");
    laptop.testbed.write("/etc/environment",
                         "DRI_PRIME=pci-0000_00_02_0\r\nexport __NV_PRIME_RENDER_OFFLOAD=\"1\"\r\n");
    const Json faults = laptop.faults();
    EXPECT_THAT(verdicts(faults), ElementsAre("removal-rule: broken", "global-offload: keeps-awake",
                                              "other-tool: advice", "leftover: advice"));
    EXPECT_THAT(field(faults, "removal-rule", "command"),
                HasSubstr(R"( '/etc/udev/rules.d/50-it'\''s mine.rules')"));
}

} // namespace
} // namespace gpurun
