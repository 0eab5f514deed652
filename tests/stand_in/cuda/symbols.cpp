// What works before cuInit: versions, the names of errors, and looking functions up.

#include "tests/stand_in/cuda/driver.h"

#include <dlfcn.h>

namespace stand_in::cuda {
namespace {

struct ErrorText {
    int status;
    const char* name;
    const char* text;
};

constexpr ErrorText error_texts[] = {
    {0, "CUDA_SUCCESS", "no error"},
    {invalid_value, "CUDA_ERROR_INVALID_VALUE", "invalid argument"},
    {out_of_memory, "CUDA_ERROR_OUT_OF_MEMORY", "out of memory"},
    {not_initialized, "CUDA_ERROR_NOT_INITIALIZED", "initialization error"},
    {34, "CUDA_ERROR_STUB_LIBRARY", "stub library"},
    {device_unavailable, "CUDA_ERROR_DEVICE_UNAVAILABLE", "device busy or unavailable"},
    {no_device, "CUDA_ERROR_NO_DEVICE", "no device"},
    {invalid_device, "CUDA_ERROR_INVALID_DEVICE", "invalid device ordinal"},
    {invalid_context, "CUDA_ERROR_INVALID_CONTEXT", "invalid context"},
    {ecc_uncorrectable, "CUDA_ERROR_ECC_UNCORRECTABLE", "uncorrectable ECC error"},
    {peer_access_unsupported, "CUDA_ERROR_PEER_ACCESS_UNSUPPORTED", "no peer access between these devices"},
    {304, "CUDA_ERROR_OPERATING_SYSTEM", "system call failed"},
    {invalid_handle, "CUDA_ERROR_INVALID_HANDLE", "invalid handle"},
    {not_found, "CUDA_ERROR_NOT_FOUND", "symbol not found"},
    {not_ready, "CUDA_ERROR_NOT_READY", "not ready"},
    {peer_access_already_enabled, "CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED", "peer access already enabled"},
    {peer_access_not_enabled, "CUDA_ERROR_PEER_ACCESS_NOT_ENABLED", "peer access not enabled"},
    {not_supported, "CUDA_ERROR_NOT_SUPPORTED", "not supported by the stand-in driver"},
    {802, "CUDA_ERROR_SYSTEM_NOT_READY", "system not ready"},
    {803, "CUDA_ERROR_SYSTEM_DRIVER_MISMATCH", "driver mismatch"},
    {804, "CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE", "no forward compatibility"},
    {unknown, "CUDA_ERROR_UNKNOWN", "unknown error"},
};

int look_up(int status, const char* ErrorText::* field, const char** result) {
    *result = nullptr;
    for (const ErrorText& entry : error_texts)
        if (entry.status == status)
            *result = entry.*field;
    return *result != nullptr ? 0 : invalid_value;
}

// Plain names are aliases of the current functions, except where the parameters changed.
void* find_function(std::string name, int version) {
    if (name == "cuCtxCreate")
        name += version >= 12050 ? "_v4" : version >= 11040 ? "_v3" : "";
    if (name == "cuGetProcAddress" && version >= 12000)
        name += "_v2";
    static void* const self = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
    return name.starts_with("cu") ? dlsym(self, name.c_str()) : nullptr;
}

} // namespace

EXPORTED int cuDriverGetVersion(int* version) {
    *version = driver_version;
    return 0;
}

EXPORTED int cuGetErrorName(int status, const char** name) {
    return look_up(status, &ErrorText::name, name);
}

EXPORTED int cuGetErrorString(int status, const char** text) {
    return look_up(status, &ErrorText::text, text);
}

EXPORTED int cuGetProcAddress_v2(const char* name, void** function, int version, uint64_t /*flags*/,
                                 int* missing) {
    if (version > driver_version)
        return invalid_value;
    *function = find_function(name, version);
    if (missing != nullptr)
        *missing = *function == nullptr ? 1 : 0;
    return 0;
}

EXPORTED int cuGetProcAddress(const char* name, void** function, int version, uint64_t flags) {
    const int status = cuGetProcAddress_v2(name, function, version, flags, nullptr);
    return status == 0 && *function == nullptr ? not_found : status;
}

} // namespace stand_in::cuda
