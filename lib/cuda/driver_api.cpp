#include "cuda/driver_api.h"

#include "base/text.h"

namespace gpurun {

std::string Cuda::error_name(int status) const {
    const char* name = nullptr;
    return cuGetErrorName.status(status, &name) == 0 ? name : formatted("CUDA error {}", status);
}

int Cuda::device(int ordinal) const {
    int handle = 0;
    cuDeviceGet(&handle, ordinal);
    return handle;
}

std::string Cuda::device_name(int ordinal) const {
    std::array<char, 256> text{};
    cuDeviceGetName(text.data(), text.size(), device(ordinal));
    return text.data();
}

std::string Cuda::device_address(int ordinal) const {
    std::array<char, 32> text{};
    cuDeviceGetPCIBusId(text.data(), text.size(), device(ordinal));
    return lowercase(text.data());
}

std::string Cuda::device_uuid(int ordinal) const {
    cu::Uuid bytes{};
    if (cuDeviceGetUuid_v2.status(&bytes, device(ordinal)) != 0)
        return "";
    std::string text = "GPU";
    for (size_t i = 0; i < bytes.size(); ++i)
        text += formatted("{}{:02x}", i == 0 || i == 4 || i == 6 || i == 8 || i == 10 ? "-" : "", bytes[i]);
    return text;
}

std::string Cuda::describe(int status) const {
    const char* text = nullptr;
    if (cuGetErrorString.status(status, &text) != 0)
        return error_name(status);
    return formatted("{} ({})", text, error_name(status));
}

} // namespace gpurun
