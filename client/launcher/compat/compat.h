#pragma once

#include "client/launcher/core/launch.h"

namespace gpurun {

// When called as optirun, primusrun or prime-run, rewrites the arguments into gpurun's own.
// Gives an exit status if nothing is left to do.
std::optional<int> translate_other_launcher(Strings& arguments);

} // namespace gpurun
