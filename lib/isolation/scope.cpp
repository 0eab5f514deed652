#include "isolation/scope.h"

#include <algorithm>

namespace gpurun {
namespace {

constexpr unsigned nvidia_major = 195;
constexpr unsigned drm_major = 226;
constexpr unsigned last_major = 511; // CHRDEV_MAJOR_MAX - 1

std::string nvidia_device(unsigned minor) {
    return formatted("/dev/char/{}:{}", nvidia_major, minor);
}

// By number, because NVIDIA's nodes may not have been made yet.
Result<Strings> allowed_nvidia_devices(const Snapshot& machine, const Strings& given) {
    constexpr unsigned modeset_minor = 254;
    constexpr unsigned control_minor = 255;
    Strings devices;
    const bool several = std::ranges::count_if(machine.gpus, &Gpu::uses_nvidia_driver) > 1;
    for (const Gpu& gpu : machine.gpus) {
        if (!gpu.uses_nvidia_driver() || !std::ranges::contains(given, gpu.address))
            continue;
        if (several && !gpu.nvidia_minor)
            return fail("the driver has not said which device node belongs to {}", gpu.address);
        devices.push_back(nvidia_device(gpu.nvidia_minor.value_or(0)));
    }
    if (!devices.empty())
        devices.insert(devices.end(), {nvidia_device(modeset_minor), nvidia_device(control_minor)});
    return devices;
}

} // namespace

Result<Strings> allowed_devices(const Snapshot& machine, const Strings& given) {
    auto devices = allowed_nvidia_devices(machine, given);
    if (!devices)
        return devices;
    for (const std::string& address : given) {
        const Gpu* gpu = machine.find(address);
        if (!gpu)
            return fail("there is no GPU at {}", address);
        devices->insert(devices->end(), gpu->nodes.begin(), gpu->nodes.end());
    }
    // systemd has no list of denied devices, and resolves "char-*" to the drivers loaded at the time.
    devices->emplace_back("block-*");
    for (unsigned major = 1; major <= last_major; ++major)
        if (major != nvidia_major && major != drm_major)
            devices->push_back(formatted("char-{}", major));
    return devices;
}

Result<ScopePlace> place_scope(std::string_view cgroups, uid_t uid) {
    constexpr std::string_view unified = "0::";
    std::vector<std::string_view> path;
    for (const std::string_view line : split(cgroups, "\n"))
        if (line.starts_with(unified))
            path = split(line.substr(unified.size()), "/");

    const auto unit =
        std::ranges::find_if(path, [](std::string_view name) { return !name.ends_with(".slice"); });
    if (unit == path.begin() || unit == path.end())
        return fail("this process is in no systemd slice; start it from a login session");

    ScopePlace place{std::string(unit[-1]), std::string(*unit)};
    const bool own_login = place.slice == formatted("user-{}.slice", uid);
    // Anything below a service's own cgroup may be a container.
    const bool root_service = unit + 1 == path.end() && unit->ends_with(".service");
    const bool nested = unit->starts_with(scope_prefix);
    if (own_login || (uid == 0 && (place.slice.starts_with("user-") || root_service || nested)))
        return place;
    return fail(
        "it would take the program out of {}, whose limits are not this user's to lift; start it from "
        "a login session, or set DeviceAllow= in that unit",
        place.part_of);
}

} // namespace gpurun
