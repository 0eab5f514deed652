#include "doctor/checks.h"

namespace gpurun {
namespace {

constexpr const char* install_nvidia_modprobe =
    "install nvidia-modprobe, setuid root, which does that whenever a program needs it";

const ModuleSettings::Block* driver_block(const Gpu& gpu, const ModuleSettings& modules) {
    const std::string nvidia = modules.nvidia_module.value_or("");
    const Strings drivers = gpu.vendor_id == vendor_amd     ? Strings{"amdgpu"}
                            : gpu.vendor_id == vendor_intel ? Strings{"i915"}
                            : nvidia.empty()                ? Strings{"nvidia", "nouveau"}
                                                            : Strings{"nvidia", nvidia};
    for (const std::string& driver : drivers)
        if (const auto* block = modules.block(driver))
            return block;
    return nullptr;
}

Finding missing_driver(const Gpu& gpu, const SetupFacts& facts) {
    const ModuleSettings& modules = facts.power.modules;
    const bool nvidia = gpu.vendor_id == vendor_nvidia;
    const bool has_libraries = facts.installation.library("libnvidia-ml.so.1") != nullptr;
    Finding finding{.id = "no-driver",
                    .effect = Effect::broken,
                    .gpu = gpu.address,
                    .summary = "no driver is bound to it"};
    if (nvidia && has_libraries && modules.nvidia_module == "") {
        finding.id = "module-missing";
        finding.summary += ": NVIDIA's kernel module is not built for the running kernel";
        finding.remedy = "install this kernel's headers, then build the module";
        finding.command =
            facts.installation.distribution == "fedora" ? "sudo akmods --force" : "sudo dkms autoinstall";
    } else if (const auto* block = driver_block(gpu, modules)) {
        finding.id = "module-blocked";
        finding.summary += formatted(": {} blocks the {} module", block->source, block->module);
        finding.remedy = "remove that, rebuild the initramfs and reboot";
    } else if (modules.option("", "nomodeset")) {
        finding.id = "nomodeset";
        finding.summary += ": the kernel was started with nomodeset";
        finding.remedy = "remove that from the kernel command line, then reboot";
    } else if (nvidia && facts.secure_boot && facts.nvidia_version.empty() && modules.nvidia_module != "") {
        finding.id = "secure-boot";
        finding.summary +=
            ": Secure Boot is on, and the kernel then refuses a module whose key is not enrolled";
        finding.remedy = "enrol the key that signed NVIDIA's module, then reboot and confirm it";
        finding.command =
            "sudo mokutil --import " +
            std::string(facts.installation.distribution == "ubuntu"   ? "/var/lib/shim-signed/mok/MOK.der"
                        : facts.installation.distribution == "fedora" ? "/etc/pki/akmods/certs/public_key.der"
                                                                      : "/var/lib/dkms/mok.pub");
    } else {
        finding.remedy = "bind its driver; if that fails, `journalctl -k` says why";
        finding.command = formatted("sudo modprobe \"$(cat /sys/bus/pci/devices/{0}/modalias)\" && "
                                    "echo {0} | sudo tee /sys/bus/pci/drivers_probe",
                                    gpu.address);
    }
    if (gpu.power.state != "D3cold")
        finding.summary += "; meanwhile it draws power";
    return finding;
}

void check_bindings(Findings& found, const SetupFacts& facts) {
    for (const Gpu& gpu : facts.machine.gpus) {
        const bool on_purpose = facts.power.switch_off && gpu.vendor_id == vendor_nvidia;
        if (gpu.kind != GpuKind::other && gpu.driver.empty() && !on_purpose)
            found.push_back(missing_driver(gpu, facts));
        if (gpu.uses_nvidia_driver() && facts.power.hybrid && gpu.nodes.empty() && !facts.nvidia_drm_loaded &&
            !on_purpose)
            found.push_back(
                {.id = "nvidia-drm-missing",
                 .effect = Effect::broken,
                 .gpu = gpu.address,
                 .summary = "nvidia_drm is not loaded, so the card's frames cannot reach the screen",
                 .remedy = "load it, and name it in a file in /etc/modules-load.d",
                 .command = "sudo modprobe nvidia-drm modeset=1"});
    }
}

void check_nodes(Findings& found, const SetupFacts& facts) {
    for (const std::string& node : facts.missing_nodes) {
        // A container sees every card of its host in sysfs, and has nodes only for those it was given.
        const bool shared = node == "/dev/nvidiactl" || node == "/dev/nvidia-uvm";
        Finding finding{.id = "node-missing",
                        .effect = shared || facts.power.hybrid ? Effect::broken : Effect::advice,
                        .summary = node + " does not exist"};
        if (!node.starts_with("/dev/nvidia")) {
            finding.remedy = "have udev make it; in a container, pass it in";
            finding.command = "sudo udevadm trigger --action=add --subsystem-match=drm";
        } else if (facts.installation.has_nvidia_modprobe) {
            continue;
        } else if (node == "/dev/nvidia-uvm") {
            finding.id = "uvm-missing";
            finding.summary =
                formatted("{}, so CUDA cannot start",
                          facts.nvidia_uvm_loaded ? finding.summary : "nvidia_uvm is not loaded");
            finding.remedy = formatted("load the module and make its node; {}", install_nvidia_modprobe);
            finding.command = "sudo nvidia-modprobe -u -c 0";
        } else {
            finding.remedy = formatted("make it; {}", install_nvidia_modprobe);
            finding.command = "sudo nvidia-smi -L";
        }
        found.push_back(std::move(finding));
    }
    for (const auto& [node, group] : facts.denied_nodes)
        found.push_back(
            {.id = "permission",
             .effect = Effect::broken,
             .summary = "this user may not open " + node,
             .remedy = group.empty() ? "correct its mode, which a udev rule or NVreg_DeviceFileMode sets"
                                     : formatted("join the group {}, then log in again", group),
             .command = group.empty() ? "" : formatted("sudo usermod -aG {} \"$USER\"", shell_quote(group))});
}

void check_versions(Findings& found, const SetupFacts& facts) {
    for (const InstalledLibrary& library : facts.installation.libraries) {
        // NVIDIA's libraries are named after their release: libcuda.so.550.120.
        if (facts.nvidia_version.empty() || !matches_glob("lib*.so.[0-9][0-9][0-9].*", library.file))
            continue;
        const std::string release = library.file.substr(library.file.find(".so.") + 4);
        // Data-centre cards accept a libcuda that is newer than the module.
        if (release == facts.nvidia_version ||
            (library.name == "libcuda.so.1" && facts.cuda && facts.cuda->ok))
            continue;
        found.push_back(
            {.id = "version-mismatch",
             .effect = Effect::broken,
             .summary = formatted("the loaded nvidia module is release {}, but the {}-bit {} is {}",
                                  facts.nvidia_version, library.bits, library.name, release),
             .remedy = "reboot if the driver was just upgraded; otherwise bring all of NVIDIA's "
                       "packages to one release"});
        return;
    }
}

void check_cuda(Findings& found, const SetupFacts& facts) {
    if (!facts.cuda || facts.cuda->ok)
        return;
    const CudaStart& start = *facts.cuda;
    // Without the library, this machine is not meant to run CUDA.
    const bool installed = start.code != 0 || facts.installation.library("libcuda.so.1") != nullptr;
    found.push_back(
        {.id = "cuda",
         .effect = installed ? Effect::broken : Effect::advice,
         .summary = formatted("CUDA does not start{}: {}",
                              start.name.empty() ? "" : formatted(" ({})", start.name), start.cause),
         .remedy = start.remedy});
}

} // namespace

Findings check_drivers(const SetupFacts& facts) {
    Findings found;
    for (const auto check : {check_bindings, check_nodes, check_versions, check_cuda})
        check(found, facts);
    return found;
}

} // namespace gpurun
