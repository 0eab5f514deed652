#pragma once

#include "diagnosis/module_settings.h"
#include "diagnosis/tlp.h"
#include "model/gpu.h"

namespace gpurun {

struct PciFunction {
    std::string address;
    std::string sysfs_path;
    std::string vendor; // 0x10de
    std::string driver;
    uint32_t pci_class = 0;
    PowerReading power;
    bool d3cold_allowed = true;
};

// The kernel's running totals since boot.
struct PowerTimes {
    uint64_t awake_ms = 0;
    uint64_t asleep_ms = 0;

    std::optional<double> share_asleep() const;
};
PowerTimes read_power_times(SystemReader& system, const Gpu& gpu);

struct CardFacts {
    Gpu gpu;
    PciFunction itself;
    std::vector<PciFunction> siblings;
    std::vector<PciFunction> bridges; // The nearest first.
    PowerTimes times;
    std::optional<uint64_t> idle_delay_ms;
    bool firmware_lacks_power_resource = false; // ACPI describes the card's port, and gives it no _PR3.
    std::string runtime_d3;                     // NVIDIA's "Runtime D3 status".
    std::string power_option;                   // The loaded driver's DynamicPowerManagement or runpm.
    bool nvidia_uses_gsp = false;
};

// All that decides whether the discrete cards can sleep, whatever runs on them.
struct PowerFacts {
    std::vector<CardFacts> cards;
    bool hybrid = false;
    ModuleSettings modules;
    TlpSettings tlp;
    bool has_bbswitch = false;
    bool sound_power_save = true;
    bool switch_off = false; // gpurun's own setting.
};

// Of every discrete card, or `only` of one. Wakes no card.
PowerFacts gather_power_facts(SystemReader& system, const Snapshot& machine, const Environment& environment,
                              const Gpu* only = nullptr);

// The sysfs paths of the bridges above a card, the nearest first.
Strings bridges_above(const Gpu& gpu);
Strings bridge_addresses(const Gpu& gpu);

} // namespace gpurun
