#pragma once

#include "base/environment.h"

namespace gpurun {

// What someone is about to run.
struct Command {
    Strings argv;
    std::string directory; // The working directory, absolute.
    Environment environment;
};

} // namespace gpurun
