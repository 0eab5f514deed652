#include "daemon/switcheroo/switcheroo.h"

namespace gpurun {

std::unique_ptr<Feature> start_switcheroo(Daemon& /*daemon*/) {
    return nullptr;
}

} // namespace gpurun
