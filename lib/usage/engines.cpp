#include "usage/engines.h"

#include "base/text.h"

#include <algorithm>
#include <array>

namespace gpurun {
namespace {

// In the words of i915, amdgpu, xe, msm and panfrost.
constexpr std::array rendering_engines{"render", "compute", "gfx", "rcs", "ccs", "gpu", "fragment"};

std::optional<uint64_t> number_of(std::string_view fdinfo, const std::string& key) {
    const std::string_view value = field_of(fdinfo, key);
    return parse_integer<uint64_t>(value.substr(0, value.find(' ')));
}

} // namespace

void add_engine_counters(EngineCounters& counters, std::string_view fdinfo, std::chrono::nanoseconds now) {
    const std::string client(field_of(fdinfo, "drm-client-id"));
    for (const std::string engine : rendering_engines) {
        const auto cycles = number_of(fdinfo, "drm-total-cycles-" + engine);
        const auto busy = number_of(fdinfo, (cycles ? "drm-cycles-" : "drm-engine-") + engine);
        const uint64_t capacity = number_of(fdinfo, "drm-engine-capacity-" + engine).value_or(1);
        if (busy && capacity > 0)
            counters[{engine, client}] = {*busy, cycles.value_or(now.count()), capacity};
    }
}

double engine_load(const EngineCounters& before, const EngineCounters& after) {
    std::map<std::string, double> loads;
    double highest = 0;
    for (const auto& [key, now] : after) {
        // Drivers may let a counter step back for a while.
        const auto earlier = before.find(key);
        if (earlier == before.end() || now.busy < earlier->second.busy || now.clock <= earlier->second.clock)
            continue;
        double& load = loads[key.first];
        load += static_cast<double>(now.busy - earlier->second.busy) /
                static_cast<double>(now.clock - earlier->second.clock) / static_cast<double>(now.capacity);
        highest = std::max(highest, load);
    }
    return highest;
}

} // namespace gpurun
