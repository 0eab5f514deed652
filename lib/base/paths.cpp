#include "base/paths.h"

#include "base/files.h"

namespace gpurun {
namespace {

std::string xdg_home(const Environment& environment, std::string_view variable, std::string_view in_home) {
    if (std::string directory = environment.value(variable); directory.starts_with('/'))
        return directory;
    const std::string home = environment.value("HOME");
    return home.starts_with('/') ? formatted("{}/{}", home, in_home) : "";
}

} // namespace

std::string config_home(const Environment& environment) {
    return xdg_home(environment, "XDG_CONFIG_HOME", ".config");
}

std::string cache_home(const Environment& environment) {
    return xdg_home(environment, "XDG_CACHE_HOME", ".cache");
}

std::string state_home(const Environment& environment) {
    return xdg_home(environment, "XDG_STATE_HOME", ".local/state");
}

std::string data_home(const Environment& environment) {
    return xdg_home(environment, "XDG_DATA_HOME", ".local/share");
}

Strings data_directories(const Environment& environment) {
    std::string shared = environment.value("XDG_DATA_DIRS");
    if (shared.empty())
        shared = "/usr/local/share:/usr/share";
    Strings directories;
    if (std::string own = data_home(environment); !own.empty())
        directories.push_back(std::move(own));
    for (const std::string_view directory : split(shared, ":"))
        if (directory.starts_with('/'))
            directories.emplace_back(directory.substr(0, directory.find_last_not_of('/') + 1));
    return directories;
}

std::string system_config_directory(const Environment& environment) {
    return environment.get("GPURUN_SYSTEM_CONFIG_DIR").value_or("/etc/gpurun");
}

std::string runtime_directory(const Environment& environment) {
    if (std::string directory = environment.value("GPURUN_RUNTIME_DIR"); !directory.empty())
        return directory;
    std::string bus = environment.value("DBUS_SYSTEM_BUS_ADDRESS");
    bus = bus.substr(0, bus.find(",guid="));
    if (bus.empty() || bus == "unix:path=/run/dbus/system_bus_socket" ||
        bus == "unix:path=/var/run/dbus/system_bus_socket")
        return "/run/gpurun";
    return formatted("/tmp/gpurun-bus-{:x}", std::hash<std::string>{}(bus));
}

std::string sibling_program(std::string_view name) {
    return formatted("{}/{}", parent_path(link_target("/proc/self/exe")), name);
}

} // namespace gpurun
