#include "daemon/jobs/jobs.h"

namespace gpurun {

std::unique_ptr<Feature> start_jobs(Daemon& /*daemon*/) {
    return nullptr;
}

} // namespace gpurun
