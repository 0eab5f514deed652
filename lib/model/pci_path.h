#pragma once

#include <algorithm>
#include <string_view>

namespace gpurun {

// How many bridges, the host's included, are above both devices. Takes their paths under /sys/devices.
inline int shared_bridges(std::string_view a, std::string_view b) {
    const std::string_view shared(a.begin(), std::ranges::mismatch(a, b).in1);
    const size_t host_bridge = shared.find("/pci");
    if (host_bridge == std::string_view::npos)
        return 0;
    return static_cast<int>(std::ranges::count(shared.substr(host_bridge + 1), '/'));
}

} // namespace gpurun
