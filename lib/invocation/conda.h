#pragma once

#include "invocation/invocation.h"

namespace gpurun {

constexpr std::string_view conda_programs = "conda mamba micromamba";

// The directory of the environment with this name or path, as the command `conda` finds it. Empty if none.
std::string find_conda_environment(const Invocation& conda, const std::string& name);

} // namespace gpurun
