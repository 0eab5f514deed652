#pragma once

#include "base/text.h"

#include <cstdint>

namespace gpurun {

inline constexpr uint16_t vendor_amd = 0x1002;
inline constexpr uint16_t vendor_intel = 0x8086;
inline constexpr uint16_t vendor_nvidia = 0x10de;

// `other` is a chip that shows a picture but is not worth rendering on, such as a server's management VGA.
enum class GpuKind { integrated, discrete, other };
std::string_view to_string(GpuKind kind);

struct Connector {
    std::string name; // eDP-1
    bool connected = false;
    bool enabled = false;

    bool is_panel() const;
    bool operator==(const Connector&) const = default;
};

// The kernel's words; each is empty where the device has no such file.
struct PowerReading {
    std::string status;  // power/runtime_status: active, suspended, suspending, resuming, error, unsupported
    std::string state;   // power_state: D0, D3hot, D3cold
    std::string control; // power/control: on, auto

    bool asleep() const { return status == "suspended" || status == "suspending"; }
    bool operator==(const PowerReading&) const = default;
};

struct Gpu {
    unsigned index = 0;
    std::string address; // 0000:01:00.0, or a platform device's name
    std::string sysfs_path;
    bool on_pci = true;
    uint16_t vendor_id = 0;
    uint16_t device_id = 0;
    uint32_t pci_class = 0;
    std::string driver; // Empty when none is bound.
    GpuKind kind = GpuKind::other;
    bool external = false;     // An eGPU.
    bool boot_device = false;  // The firmware's choice; it says nothing about the kind.
    bool is_default = false;   // Programs render here unless they are steered.
    uint64_t memory_bytes = 0; // 0 when it cannot be read without waking the card.
    Strings nodes;             // /dev/dri/*
    std::vector<Connector> connectors;
    PowerReading power;

    // Slower to find, so set only by name_gpus() and identify_nvidia_gpus().
    std::string name;
    std::string uuid;
    std::optional<unsigned> nvidia_minor; // /dev/nvidiaN

    // Whether programs can run here: a graphics or compute driver is bound, rather than none or vfio.
    bool usable() const;
    // Bound to NVIDIA's own driver, which has CUDA and its own offload variables.
    bool uses_nvidia_driver() const { return driver == "nvidia"; }
    bool drives_display() const;
    // Empty if it has none.
    std::string render_node() const;
    // 10de:25a2
    std::string pci_id() const;
    bool operator==(const Gpu&) const = default;
};

struct Snapshot {
    std::vector<Gpu> gpus; // In index order: NVIDIA cards first, each group by address.

    const Gpu* find(std::string_view address) const;
    const Gpu* default_gpu() const;
    // Has an integrated and a discrete GPU.
    bool hybrid() const;
    // Whether gpurun may touch the card's power: not with vfio, a display on it, or nothing to fall back on.
    bool manages_power_of(const Gpu& gpu) const;
};

} // namespace gpurun
