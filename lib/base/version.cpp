#include "base/version.h"

namespace gpurun {

std::string_view version() {
    return GPURUN_VERSION;
}

} // namespace gpurun
