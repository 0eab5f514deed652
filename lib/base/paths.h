#pragma once

#include "base/environment.h"

namespace gpurun {

// The XDG base directories. Each is empty when the user has no home.
std::string config_home(const Environment& environment);
std::string cache_home(const Environment& environment);
std::string state_home(const Environment& environment);
std::string data_home(const Environment& environment);
// data_home(), then XDG_DATA_DIRS.
Strings data_directories(const Environment& environment);

// /etc/gpurun, or GPURUN_SYSTEM_CONFIG_DIR.
std::string system_config_directory(const Environment& environment);

// Where the system daemon keeps its socket and state: /run/gpurun, or GPURUN_RUNTIME_DIR.
// The daemon of a private bus is a separate instance, so it has a directory of its own.
std::string runtime_directory(const Environment& environment);

// The path of gpurun, gpurunctl or gpurund: the three are always installed side by side.
std::string sibling_program(std::string_view name);

} // namespace gpurun
