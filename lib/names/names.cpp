#include "names/names.h"

#include "base/files.h"
#include "base/paths.h"
#include "machine/discover.h"
#include "machine/nvidia.h"

#include <systemd/sd-hwdb.h>
#include <xf86drm.h>

extern "C" {
#include <pci/pci.h>
}

#include <array>

namespace gpurun {
namespace {

using Hwdb = Handle<sd_hwdb, sd_hwdb_unref>;

std::string from_hwdb(const Hwdb& hwdb, const Gpu& gpu, const char* key) {
    const char* value = nullptr;
    const std::string modalias = formatted("pci:v{:08X}d{:08X}", gpu.vendor_id, gpu.device_id);
    return hwdb && sd_hwdb_get(hwdb.get(), modalias.c_str(), key, &value) >= 0 ? value : "";
}

// Reads all of pci.ids, so it serves only what udev's index lacks. Never initialised, libpci touches no
// device.
class PciIds {
public:
    std::string model(const Gpu& gpu) {
        if (!access_)
            access_.reset(pci_alloc());
        std::array<char, 256> buffer{};
        const char* name = pci_lookup_name(access_.get(), buffer.data(), buffer.size(),
                                           PCI_LOOKUP_DEVICE | PCI_LOOKUP_NO_NUMBERS | PCI_LOOKUP_NO_HWDB,
                                           gpu.vendor_id, gpu.device_id);
        return name != nullptr ? name : "";
    }

private:
    Handle<pci_access, pci_cleanup> access_;
};

std::string vendor_name(const Hwdb& hwdb, const Gpu& gpu) {
    switch (gpu.vendor_id) {
    case vendor_amd:
        return "AMD";
    case vendor_intel:
        return "Intel";
    case vendor_nvidia:
        return "NVIDIA";
    default:
        return from_hwdb(hwdb, gpu, "ID_VENDOR_FROM_DATABASE");
    }
}

// The databases say "GA107M [GeForce RTX 3050 Mobile]"; people know the part in brackets.
std::string product_name(const std::string& model) {
    const size_t bracket = model.rfind('[');
    return bracket == std::string::npos || !model.ends_with(']')
               ? model
               : model.substr(bracket + 1, model.size() - bracket - 2);
}

// The device tree's name for it, such as brcm,bcm2711-v3d.
std::string platform_name(const Gpu& gpu) {
    std::array<drmDevicePtr, 16> devices{};
    const int count = std::min<int>(drmGetDevices2(0, devices.data(), devices.size()), devices.size());
    std::string name = gpu.driver.empty() ? gpu.address : gpu.driver;
    for (const drmDevice* device : std::span(devices.data(), std::max(count, 0)))
        if (device->bustype == DRM_BUS_PLATFORM && (device->available_nodes & (1 << DRM_NODE_RENDER)) != 0 &&
            gpu.render_node() == device->nodes[DRM_NODE_RENDER] &&
            *device->deviceinfo.platform->compatible != nullptr)
            name = *device->deviceinfo.platform->compatible;
    drmFreeDevices(devices.data(), count);
    return name;
}

} // namespace

void name_gpus(Snapshot& machine) {
    Hwdb hwdb;
    sd_hwdb_new(Out(hwdb));
    PciIds pci_ids;
    for (Gpu& gpu : machine.gpus) {
        if (gpu.name.empty() && !gpu.on_pci)
            gpu.name = platform_name(gpu);
        if (!gpu.name.empty())
            continue;
        std::string model = from_hwdb(hwdb, gpu, "ID_MODEL_FROM_DATABASE");
        if (model.empty())
            model = pci_ids.model(gpu);
        const std::string vendor = vendor_name(hwdb, gpu);
        gpu.name = model.empty() ? "GPU " + gpu.pci_id() : product_name(model);
        if (!vendor.empty() && !gpu.name.starts_with(split(vendor, " ").front()))
            gpu.name = vendor + " " + gpu.name;
    }
}

Snapshot describe_machine() {
    Snapshot machine = discover_gpus();
    identify_nvidia_gpus(machine, runtime_directory(Environment::current()));
    name_gpus(machine);
    return machine;
}

} // namespace gpurun
