#pragma once

// The part of NVML that gpurun uses, under its exported names. tests/cuda checks it against nvml.h.

#include "cuda/library.h"

#include <array>

namespace gpurun::ml {

using Device = struct OpaqueDevice*;

struct Memory {
    unsigned long long total;
    unsigned long long free;
    unsigned long long used;
};

struct MemoryV2 {
    unsigned version = sizeof(MemoryV2) | 2U << 24;
    unsigned long long total = 0;
    unsigned long long reserved = 0;
    unsigned long long free = 0;
    unsigned long long used = 0; // Without `reserved`.
};

// The first version of this structure is the one whose size no driver release has changed.
struct Process {
    unsigned pid;
    unsigned long long memory;
};

struct PciInfo {
    std::array<char, 16> short_bus_id;
    unsigned domain;
    unsigned bus;
    unsigned device;
    unsigned device_id;
    unsigned subsystem_id;
    std::array<char, 32> bus_id;
};

inline constexpr int error_not_supported = 3;
inline constexpr int error_no_permission = 4;
inline constexpr int error_not_found = 6;
inline constexpr int error_insufficient_size = 7;

inline constexpr unsigned long long value_not_available = ~0ULL;
inline constexpr unsigned text_size = 96;
inline constexpr unsigned max_links = 18;
inline constexpr int link_to_switch = 2;
inline constexpr int compute_prohibited = 2;
inline constexpr int compute_exclusive_process = 3;

inline constexpr int peer_read = 0;
inline constexpr int peer_write = 1;
inline constexpr int peer_ok = 0;
inline constexpr int peer_chipset_unsupported = 1;
inline constexpr int peer_gpu_unsupported = 2;
inline constexpr int peer_topology_unsupported = 3;
inline constexpr int peer_disabled = 4;

} // namespace gpurun::ml

#define GPURUN_NVML_FUNCTIONS(F)                                                                             \
    F(nvmlInit_v2)                                                                                           \
    F(nvmlShutdown)                                                                                          \
    F(nvmlDeviceGetHandleByPciBusId_v2, const char*, ml::Device*)                                            \
    F(nvmlDeviceGetUUID, ml::Device, char*, unsigned)                                                        \
    F(nvmlDeviceGetName, ml::Device, char*, unsigned)                                                        \
    F(nvmlDeviceGetMemoryInfo, ml::Device, ml::Memory*)                                                      \
    F(nvmlDeviceGetComputeRunningProcesses, ml::Device, unsigned*, ml::Process*)                             \
    F(nvmlDeviceGetMemoryInfo_v2, ml::Device, ml::MemoryV2*)                                                 \
    F(nvmlDeviceGetGraphicsRunningProcesses, ml::Device, unsigned*, ml::Process*)                            \
    F(nvmlDeviceGetComputeMode, ml::Device, int*)                                                            \
    F(nvmlDeviceGetDisplayActive, ml::Device, int*)                                                          \
    F(nvmlDeviceGetMigMode, ml::Device, unsigned*, unsigned*)                                                \
    F(nvmlDeviceGetMaxMigDeviceCount, ml::Device, unsigned*)                                                 \
    F(nvmlDeviceGetMigDeviceHandleByIndex, ml::Device, unsigned, ml::Device*)                                \
    F(nvmlDeviceGetNvLinkState, ml::Device, unsigned, int*)                                                  \
    F(nvmlDeviceGetNvLinkRemoteDeviceType, ml::Device, unsigned, int*)                                       \
    F(nvmlDeviceGetNvLinkRemotePciInfo_v2, ml::Device, unsigned, ml::PciInfo*)                               \
    F(nvmlDeviceGetMaxPcieLinkGeneration, ml::Device, unsigned*)                                             \
    F(nvmlDeviceGetCurrPcieLinkWidth, ml::Device, unsigned*)                                                 \
    F(nvmlDeviceGetP2PStatus, ml::Device, ml::Device, int, int*)

namespace gpurun {

class Nvml final : public DriverLibrary {
public:
    // Starting NVML opens, and so wakes, every NVIDIA card. Throws DriverError.
    Nvml();
    ~Nvml() override;

    // Throws DriverError.
    ml::Device device_at(const std::string& address) const;

    GPURUN_NVML_FUNCTIONS(GPURUN_DRIVER_FUNCTION)

private:
    std::string describe(int status) const override;
};

} // namespace gpurun
