#pragma once

#include "base/result.h"
#include "base/text.h"

namespace gpurun {

// What a Windows program or DLL asks of the system.
struct PeImage {
    Strings libraries; // Imported at start or on first use, in lower case.
    Strings opengl_functions;
    // The export, NvOptimusEnablement or AMD's twin, by which it asks for the discrete card. Empty if none
    // does.
    std::string discrete_request;
};

// Touches only the headers and tables, up to fixed counts, however large `bytes` is.
Result<PeImage> parse_pe(std::string_view bytes);

} // namespace gpurun
