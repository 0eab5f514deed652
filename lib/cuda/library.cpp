#include "cuda/library.h"

#include <dlfcn.h>

namespace gpurun {

DriverLibrary::DriverLibrary(const char* soname) : handle_(dlopen(soname, RTLD_NOW | RTLD_LOCAL)) {
    if (handle_ == nullptr)
        throw DriverError(dlerror(), status_missing_function);
}

void* DriverLibrary::find(const char* symbol) const {
    return dlsym(handle_, symbol);
}

void DriverLibrary::raise(const char* function, int status) const {
    const std::string cause =
        status == status_missing_function ? "this NVIDIA driver is too old to have it" : describe(status);
    throw DriverError(formatted("{}: {}", function, cause), status);
}

} // namespace gpurun
