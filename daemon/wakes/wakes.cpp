#include "daemon/wakes/wakes.h"

namespace gpurun {

std::unique_ptr<Feature> start_wakes(Daemon& /*daemon*/) {
    return nullptr;
}

} // namespace gpurun
