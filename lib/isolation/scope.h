#pragma once

#include "base/result.h"
#include "model/gpu.h"

#include <sys/types.h>

namespace gpurun {

// Values for systemd's DeviceAllow= that leave every device usable but the GPUs that are not `given`.
// Cards that are plugged in later are left out too.
Result<Strings> allowed_devices(const Snapshot& machine, const Strings& given);

inline constexpr std::string_view scope_prefix = "gpurun-isolated-";

// Where a program's scope goes.
struct ScopePlace {
    std::string slice;   // The slice it is in already, whose limits stay in force.
    std::string part_of; // The unit it leaves, which still stops it.
};

// `cgroups` is the text of /proc/PID/cgroup. Refuses where the move would free a process from limits that
// its owner could not shed without gpurun.
Result<ScopePlace> place_scope(std::string_view cgroups, uid_t uid);

} // namespace gpurun
