#pragma once

#include "base/environment.h"
#include "switching/plan.h"

namespace gpurun {

inline constexpr const char* bbswitch_path = "/proc/acpi/bbswitch";

// A file that exists while the daemon switches a card, so that other launches need not ask.
std::string switching_marker(const Environment& environment);

bool module_is_loaded(std::string_view name);
// `absent` also when bbswitch has taken charge of another card.
Bbswitch read_bbswitch(const Gpu& card);

// Wakes nothing.
SwitchState read_switch_state(const Gpu& card);

} // namespace gpurun
