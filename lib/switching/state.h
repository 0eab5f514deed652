#pragma once

#include "switching/plan.h"

namespace gpurun {

inline constexpr const char* bbswitch_path = "/proc/acpi/bbswitch";

bool module_is_loaded(std::string_view name);
// `absent` also when bbswitch has taken charge of another card.
Bbswitch read_bbswitch(const Gpu& card);

// Wakes nothing.
SwitchState read_switch_state(const Gpu& card);

} // namespace gpurun
