// gpurun declares NVIDIA's interfaces itself. These tests hold it to NVIDIA's headers and assembler.

#include "cuda/driver_api.h"
#include "cuda/nvml_api.h"
#include "tests/support/sandbox.h"

#include <gmock/gmock.h>

// The macros make the headers declare every exported name, rather than rename some.
#ifdef GPURUN_CUDA_H
#define __CUDA_API_VERSION_INTERNAL
#include GPURUN_CUDA_H
#endif
#ifdef GPURUN_NVML_H
#define NVML_NO_UNVERSIONED_FUNC_DEFS
#include GPURUN_NVML_H
#endif

namespace gpurun {
namespace {

// What the calling convention sees of a type: "*4" is a pointer to four bytes, "*?" a handle.
template <typename T>
std::string shape() {
    if constexpr (std::is_pointer_v<T>)
        return "*" + shape<std::remove_pointer_t<T>>();
    else if constexpr (!requires { sizeof(T); } || std::is_void_v<T>)
        return "?";
    else
        return std::to_string(sizeof(T)) + (std::is_floating_point_v<T> ? "f" : "");
}

template <typename Status, typename... Parameters>
Strings signature(Status (* /*function*/)(Parameters...)) {
    return {shape<Status>(), shape<Parameters>()...};
}

#define EXPECT_SAME_SIGNATURE(name, ...)                                                                     \
    EXPECT_EQ(signature(static_cast<int (*)(__VA_ARGS__)>(nullptr)),                                         \
              signature(static_cast<decltype(&::name)>(nullptr)))                                            \
        << #name;
#define EXPECT_SAME_FIELD(ours, our_field, theirs, their_field)                                              \
    EXPECT_EQ(offsetof(ours, our_field), offsetof(theirs, their_field)) << #our_field

TEST(Toolkit, DriverDeclarationsMatchCudaH) {
#ifdef GPURUN_CUDA_H
    GPURUN_CUDA_FUNCTIONS(EXPECT_SAME_SIGNATURE)
    EXPECT_EQ(cu::error_out_of_memory, CUDA_ERROR_OUT_OF_MEMORY);
    EXPECT_EQ(cu::error_stub_library, CUDA_ERROR_STUB_LIBRARY);
    EXPECT_EQ(cu::error_no_device, CUDA_ERROR_NO_DEVICE);
    EXPECT_EQ(cu::error_invalid_device, CUDA_ERROR_INVALID_DEVICE);
    EXPECT_EQ(cu::error_operating_system, CUDA_ERROR_OPERATING_SYSTEM);
    EXPECT_EQ(cu::error_system_not_ready, CUDA_ERROR_SYSTEM_NOT_READY);
    EXPECT_EQ(cu::error_driver_mismatch, CUDA_ERROR_SYSTEM_DRIVER_MISMATCH);
    EXPECT_EQ(cu::error_compat_not_supported, CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE);
    EXPECT_EQ(cu::error_unknown, CUDA_ERROR_UNKNOWN);
    EXPECT_EQ(cu::context_map_host, CU_CTX_MAP_HOST);
    EXPECT_EQ(cu::event_without_timing, CU_EVENT_DISABLE_TIMING);
    EXPECT_EQ(cu::stream_non_blocking, CU_STREAM_NON_BLOCKING);
    EXPECT_EQ(cu::host_portable, CU_MEMHOSTALLOC_PORTABLE);
    EXPECT_EQ(cu::host_device_map, CU_MEMHOSTALLOC_DEVICEMAP);
#else
    GTEST_SKIP() << "cuda.h is not installed";
#endif
}

TEST(Toolkit, NvmlDeclarationsMatchNvmlH) {
#ifdef GPURUN_NVML_H
    GPURUN_NVML_FUNCTIONS(EXPECT_SAME_SIGNATURE)
    EXPECT_SAME_FIELD(ml::Memory, total, nvmlMemory_t, total);
    EXPECT_SAME_FIELD(ml::Memory, free, nvmlMemory_t, free);
    EXPECT_SAME_FIELD(ml::MemoryV2, used, nvmlMemory_v2_t, used);
    EXPECT_SAME_FIELD(ml::Process, pid, nvmlProcessInfo_v1_t, pid);
    EXPECT_SAME_FIELD(ml::Process, memory, nvmlProcessInfo_v1_t, usedGpuMemory);
    EXPECT_SAME_FIELD(ml::PciInfo, domain, nvmlPciInfo_t, domain);
    EXPECT_SAME_FIELD(ml::PciInfo, bus, nvmlPciInfo_t, bus);
    EXPECT_SAME_FIELD(ml::PciInfo, device, nvmlPciInfo_t, device);
    EXPECT_EQ(ml::MemoryV2{}.version, nvmlMemory_v2);
    EXPECT_EQ(ml::error_not_supported, NVML_ERROR_NOT_SUPPORTED);
    EXPECT_EQ(ml::error_no_permission, NVML_ERROR_NO_PERMISSION);
    EXPECT_EQ(ml::error_not_found, NVML_ERROR_NOT_FOUND);
    EXPECT_EQ(ml::error_insufficient_size, NVML_ERROR_INSUFFICIENT_SIZE);
    EXPECT_EQ(ml::value_not_available, static_cast<unsigned long long>(NVML_VALUE_NOT_AVAILABLE));
    EXPECT_EQ(ml::text_size, NVML_DEVICE_UUID_V2_BUFFER_SIZE);
    EXPECT_EQ(ml::link_to_switch, NVML_NVLINK_DEVICE_TYPE_SWITCH);
    EXPECT_EQ(ml::compute_prohibited, NVML_COMPUTEMODE_PROHIBITED);
    EXPECT_EQ(ml::compute_exclusive_process, NVML_COMPUTEMODE_EXCLUSIVE_PROCESS);
    EXPECT_EQ(ml::peer_read, NVML_P2P_CAPS_INDEX_READ);
    EXPECT_EQ(ml::peer_write, NVML_P2P_CAPS_INDEX_WRITE);
    EXPECT_EQ(ml::peer_ok, NVML_P2P_STATUS_OK);
    EXPECT_EQ(ml::peer_chipset_unsupported, NVML_P2P_STATUS_CHIPSET_NOT_SUPPORED);
    EXPECT_EQ(ml::peer_gpu_unsupported, NVML_P2P_STATUS_GPU_NOT_SUPPORTED);
    EXPECT_EQ(ml::peer_topology_unsupported, NVML_P2P_STATUS_IOH_TOPOLOGY_NOT_SUPPORTED);
    EXPECT_EQ(ml::peer_disabled, NVML_P2P_STATUS_DISABLED_BY_REGKEY);
#else
    GTEST_SKIP() << "nvml.h is not installed";
#endif
}

TEST(Toolkit, KernelsAssemble) {
#ifdef GPURUN_PTXAS
    const Sandbox sandbox;
    const Captured assembler = sandbox.run({GPURUN_PTXAS, "--gpu-name=sm_75", "--warning-as-error",
                                            source_path("lib/cuda_selftest/kernels.ptx")});
    EXPECT_EQ(assembler.status, 0) << assembler.error;
#else
    GTEST_SKIP() << "ptxas is not installed";
#endif
}

} // namespace
} // namespace gpurun
