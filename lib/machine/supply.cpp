#include "machine/supply.h"

#include "base/files.h"

namespace gpurun {

bool on_battery() {
    bool has_battery = false;
    for (const std::string& name : list_directory("/sys/class/power_supply")) {
        const std::string supply = "/sys/class/power_supply/" + name;
        if (read_attribute(supply + "/scope") == "Device") // A mouse, or a card's own USB-C port.
            continue;
        if (read_attribute(supply + "/type") == "Battery")
            has_battery = true;
        else if (parse_integer<int>(read_attribute(supply + "/online")).value_or(0) != 0)
            return false;
    }
    return has_battery;
}

} // namespace gpurun
