#pragma once

// The part of CUDA's driver API that gpurun uses, declared here so that building needs no toolkit.
// Functions have their exported names. tests/cuda checks all of this against cuda.h.

#include "cuda/library.h"

#include <array>

namespace gpurun::cu {

using Context = struct OpaqueContext*;
using Event = struct OpaqueEvent*;
using Kernel = struct OpaqueKernel*;
using Module = struct OpaqueModule*;
using Stream = struct OpaqueStream*;
using Address = unsigned long long;
using Uuid = std::array<unsigned char, 16>;

inline constexpr int error_out_of_memory = 2;
inline constexpr int error_stub_library = 34;
inline constexpr int error_no_device = 100;
inline constexpr int error_invalid_device = 101;
inline constexpr int error_operating_system = 304;
inline constexpr int error_system_not_ready = 802;
inline constexpr int error_driver_mismatch = 803;
inline constexpr int error_compat_not_supported = 804;
inline constexpr int error_unknown = 999;

inline constexpr unsigned context_map_host = 8;
inline constexpr unsigned event_without_timing = 2;
inline constexpr unsigned stream_non_blocking = 1;
inline constexpr unsigned host_portable = 1;
inline constexpr unsigned host_device_map = 2;

} // namespace gpurun::cu

#define GPURUN_CUDA_FUNCTIONS(F)                                                                             \
    F(cuInit, unsigned)                                                                                      \
    F(cuDriverGetVersion, int*)                                                                              \
    F(cuGetErrorName, int, const char**)                                                                     \
    F(cuGetErrorString, int, const char**)                                                                   \
    F(cuDeviceGetCount, int*)                                                                                \
    F(cuDeviceGet, int*, int)                                                                                \
    F(cuDeviceGetName, char*, int, int)                                                                      \
    F(cuDeviceGetPCIBusId, char*, int, int)                                                                  \
    F(cuDeviceGetUuid_v2, cu::Uuid*, int)                                                                    \
    F(cuDeviceCanAccessPeer, int*, int, int)                                                                 \
    F(cuCtxCreate_v2, cu::Context*, unsigned, int)                                                           \
    F(cuCtxDestroy_v2, cu::Context)                                                                          \
    F(cuCtxSetCurrent, cu::Context)                                                                          \
    F(cuCtxEnablePeerAccess, cu::Context, unsigned)                                                          \
    F(cuCtxDisablePeerAccess, cu::Context)                                                                   \
    F(cuMemAlloc_v2, cu::Address*, size_t)                                                                   \
    F(cuMemFree_v2, cu::Address)                                                                             \
    F(cuMemHostAlloc, void**, size_t, unsigned)                                                              \
    F(cuMemFreeHost, void*)                                                                                  \
    F(cuMemHostGetDevicePointer_v2, cu::Address*, void*, unsigned)                                           \
    F(cuMemsetD32Async, cu::Address, unsigned, size_t, cu::Stream)                                           \
    F(cuMemcpyHtoDAsync_v2, cu::Address, const void*, size_t, cu::Stream)                                    \
    F(cuMemcpyDtoHAsync_v2, void*, cu::Address, size_t, cu::Stream)                                          \
    F(cuMemcpyPeerAsync, cu::Address, cu::Context, cu::Address, cu::Context, size_t, cu::Stream)             \
    F(cuStreamCreate, cu::Stream*, unsigned)                                                                 \
    F(cuStreamDestroy_v2, cu::Stream)                                                                        \
    F(cuStreamSynchronize, cu::Stream)                                                                       \
    F(cuStreamWaitEvent, cu::Stream, cu::Event, unsigned)                                                    \
    F(cuEventCreate, cu::Event*, unsigned)                                                                   \
    F(cuEventDestroy_v2, cu::Event)                                                                          \
    F(cuEventRecord, cu::Event, cu::Stream)                                                                  \
    F(cuModuleLoadData, cu::Module*, const void*)                                                            \
    F(cuModuleUnload, cu::Module)                                                                            \
    F(cuModuleGetFunction, cu::Kernel*, cu::Module, const char*)                                             \
    F(cuLaunchKernel, cu::Kernel, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,      \
      cu::Stream, void**, void**)

namespace gpurun {

class Cuda final : public DriverLibrary {
public:
    // Loads libcuda without starting it. Throws DriverError.
    Cuda() : DriverLibrary("libcuda.so.1") {}

    // CUDA_ERROR_NO_DEVICE
    std::string error_name(int status) const;

    // These describe the device with an ordinal, and throw DriverError.
    int device(int ordinal) const;
    std::string device_name(int ordinal) const;
    std::string device_address(int ordinal) const;
    // Empty with drivers older than 470.
    std::string device_uuid(int ordinal) const;

    GPURUN_CUDA_FUNCTIONS(GPURUN_DRIVER_FUNCTION)

private:
    std::string describe(int status) const override;
};

} // namespace gpurun
