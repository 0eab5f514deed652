#pragma once

#include "tests/simulator/testbed.h"

namespace gpurun {

struct SimulatedGpu {
    std::string address;
    std::string sysfs_path;
    Strings nodes; // Those whose opening wakes it.
    std::chrono::milliseconds resume_time{};
};

// Writes the files that a kernel would show for a machine file's tables.
class Hardware {
public:
    explicit Hardware(const Testbed& testbed) : testbed_(testbed) {}

    std::vector<SimulatedGpu> add_machine(const Json& machine);
    SimulatedGpu add_gpu(const Json& gpu);
    void remove_gpu(const SimulatedGpu& gpu) const;

private:
    void add_device(const std::string& path, const std::string& bus, const std::string& driver,
                    bool sleeps) const;
    void add_pci_device(const std::string& path, const std::string& id, uint32_t pci_class,
                        const std::string& driver, bool sleeps) const;
    std::string add_pci_gpu(const Json& gpu) const;
    Strings add_drm(const std::string& path, const Json& gpu);
    std::string add_nvidia(const Json& gpu);
    SimulatedGpu add_recorded_gpu(const Json& gpu);
    void add_supplies(const std::string& source) const;

    const Testbed& testbed_;
    unsigned drm_cards_ = 0;
    Json nvidia_cards_ = Json::array();
};

} // namespace gpurun
