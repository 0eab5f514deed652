#include "cuda/nvml_api.h"

namespace gpurun {

Nvml::Nvml() : DriverLibrary("libnvidia-ml.so.1") {
    nvmlInit_v2();
}

Nvml::~Nvml() {
    nvmlShutdown.status();
}

ml::Device Nvml::device_at(const std::string& address) const {
    ml::Device device = nullptr;
    nvmlDeviceGetHandleByPciBusId_v2(address.c_str(), &device);
    return device;
}

std::string Nvml::describe(int status) const {
    const auto error_string = reinterpret_cast<const char* (*)(int)>(find("nvmlErrorString"));
    return error_string != nullptr ? error_string(status) : formatted("NVML error {}", status);
}

} // namespace gpurun
