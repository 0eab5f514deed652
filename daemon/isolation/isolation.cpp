#include "daemon/isolation/isolation.h"

namespace gpurun {

std::unique_ptr<Feature> start_isolation(Daemon& /*daemon*/) {
    return nullptr;
}

} // namespace gpurun
