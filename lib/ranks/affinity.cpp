#include "ranks/affinity.h"

#include "base/files.h"

#include <sched.h>

namespace gpurun {

void bind_near(const Strings& devices) {
    cpu_set_t near;
    CPU_ZERO(&near);
    for (const std::string& device : devices) {
        const std::string list = read_attribute(device + "/local_cpulist");
        for (const std::string_view range : split(list, ",")) {
            const size_t dash = range.find('-');
            const unsigned last = parse_integer<unsigned>(range.substr(dash + 1)).value_or(0);
            for (unsigned cpu = parse_integer<unsigned>(range.substr(0, dash)).value_or(CPU_SETSIZE);
                 cpu <= last && cpu < CPU_SETSIZE; ++cpu)
                CPU_SET(cpu, &near);
        }
    }
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return;
    CPU_AND(&allowed, &allowed, &near);
    if (CPU_COUNT(&allowed) > 0)
        sched_setaffinity(0, sizeof allowed, &allowed);
}

} // namespace gpurun
