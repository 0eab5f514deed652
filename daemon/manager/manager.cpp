#include "daemon/manager/manager.h"

namespace gpurun {

std::unique_ptr<Feature> start_manager(Daemon& /*daemon*/) {
    return nullptr;
}

} // namespace gpurun
