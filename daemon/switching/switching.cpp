#include "daemon/switching/switching.h"

namespace gpurun {

std::unique_ptr<Feature> start_switching(Daemon& /*daemon*/) {
    return nullptr;
}

} // namespace gpurun
