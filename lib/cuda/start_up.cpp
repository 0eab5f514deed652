#include "cuda/start_up.h"

#include "base/environment.h"
#include "base/files.h"

namespace gpurun {
namespace {

struct Explanation {
    std::string cause;
    std::string remedy;
};

// cuInit has one code for several causes, which the machine tells apart.
Explanation explain_no_access(int status) {
    if (!path_exists("/dev/nvidiactl"))
        return {
            "/dev/nvidiactl is missing: the nvidia kernel module is not loaded, or this container has no GPU",
            "run 'nvidia-modprobe -c 0 -u', or give the container a GPU"};
    if (access("/dev/nvidiactl", R_OK | W_OK) != 0)
        return {"this user may not open /dev/nvidiactl", "join the group that owns it"};
    const auto mask = Environment::current().get("CUDA_VISIBLE_DEVICES");
    if (mask && (status == cu::error_no_device || status == cu::error_invalid_device))
        return {formatted("CUDA_VISIBLE_DEVICES={} {}", shell_quote(*mask),
                          status == cu::error_no_device ? "names no usable card"
                                                        : "names a card twice, or one that has failed"),
                "unset it, or take indices from 'gpurunctl list'"};
    if (!path_exists("/dev/nvidia-uvm"))
        return {"/dev/nvidia-uvm is missing: the nvidia_uvm kernel module is not loaded",
                "run 'nvidia-modprobe -c 0 -u'"};
    if (status == cu::error_unknown)
        return {"the driver is in a bad state, as often happens after a suspend with CUDA in use",
                "end all CUDA programs, then as root run 'modprobe -r nvidia_uvm && modprobe nvidia_uvm'"};
    return {"the driver has no working card for this process", "look for NVRM lines in 'journalctl -k'"};
}

Explanation explain_start(int status) {
    switch (status) {
    case cu::error_stub_library:
        return {"the libcuda.so.1 that was found is the toolkit's stub, which is only for linking",
                "take its 'stubs' directory out of LD_LIBRARY_PATH"};
    case cu::error_driver_mismatch:
        return {"libcuda and the loaded kernel module are of different driver releases",
                "reboot if the driver was just upgraded; otherwise remove the stray libcuda.so.1"};
    case cu::error_compat_not_supported:
        return {"libcuda is newer than the loaded kernel module, and this card has no forward compatibility",
                "reboot if the driver was just upgraded; otherwise remove the cuda-compat package"};
    case cu::error_system_not_ready:
        return {"the NVSwitch fabric is not ready",
                "start nvidia-fabricmanager.service, of the same release as the driver"};
    case cu::error_out_of_memory:
        return {"the driver could not reserve its address space",
                "lift the limit on virtual memory ('ulimit -v')"};
    case cu::error_operating_system:
        return {"a system call of the driver was refused",
                "look for a sandbox, seccomp filter or security module around this process"};
    default:
        return explain_no_access(status);
    }
}

} // namespace

CudaStart start_cuda(std::optional<Cuda>& cuda) {
    if (const auto loaded = attempt([&] { cuda.emplace(); }); !loaded)
        return {.cause = loaded.error().message,
                .remedy = "install the NVIDIA driver's CUDA library (libcuda1 on Debian)"};

    CudaStart start;
    if (int version = 0; cuda->cuDriverGetVersion.status(&version) == 0)
        start.driver_version = formatted("{}.{}", version / 1000, version % 1000 / 10);
    start.code = cuda->cuInit.status(0);
    if (start.code == 0)
        start.code = cuda->cuDeviceGetCount.status(&start.devices);
    if (start.code == 0 && start.devices == 0)
        start.code = cu::error_no_device;
    start.ok = start.code == 0;
    if (!start.ok) {
        Explanation explanation = explain_start(start.code);
        start.name = cuda->error_name(start.code);
        start.cause = std::move(explanation.cause);
        start.remedy = std::move(explanation.remedy);
    }
    return start;
}

Error to_error(const CudaStart& start) {
    const std::string name = start.name.empty() ? "" : formatted(" ({})", start.name);
    return {formatted("CUDA did not start{}: {}; {}", name, start.cause, start.remedy)};
}

} // namespace gpurun
