#include "machine/egl_vendors.h"

#include "base/files.h"

namespace gpurun {

Strings egl_vendors(const Environment& environment) {
    const std::string directories = environment.get("__EGL_VENDOR_LIBRARY_DIRS")
                                        .value_or("/etc/glvnd/egl_vendor.d:/usr/share/glvnd/egl_vendor.d");
    Strings manifests;
    for (const std::string_view directory : split(directories, ":"))
        for (const std::string& name : list_directory(std::string(directory)))
            if (name.ends_with(".json"))
                manifests.push_back(formatted("{}/{}", directory, name));
    return manifests;
}

} // namespace gpurun
