#include "switching/state.h"

#include "base/files.h"
#include "base/paths.h"
#include "holders/holders.h"

namespace gpurun {

std::string switching_marker(const Environment& environment) {
    return runtime_directory(environment) + "/switching";
}

bool module_is_loaded(std::string_view name) {
    return path_exists(formatted("/sys/module/{}", name));
}

Bbswitch read_bbswitch(const Gpu& card) {
    const std::string report = read_attribute(bbswitch_path);
    if (report == card.address + " ON")
        return Bbswitch::on;
    return report == card.address + " OFF" ? Bbswitch::off : Bbswitch::absent;
}

SwitchState read_switch_state(const Gpu& card) {
    SwitchState state{.card = card, .bbswitch = read_bbswitch(card)};
    for (const char* module : nvidia_modules)
        if (module_is_loaded(module))
            state.modules.insert(module);
    if (!state.modules.empty())
        for (const Holder& holder : find_holders({&card, 1}).holders)
            state.holders.push_back(formatted("{} ({})", holder.name, holder.pid));
    return state;
}

} // namespace gpurun
