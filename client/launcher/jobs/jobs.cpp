#include "client/launcher/jobs/jobs.h"

namespace gpurun {

Result<int> run_job(const LaunchOptions& /*options*/, Command /*command*/) {
    return fail("jobs are not built yet");
}

Result<> steer_compute(const LaunchOptions& /*options*/, Launch& /*launch*/) {
    return {};
}

Result<> join_cluster_job(const LaunchOptions& /*options*/, Launch& /*launch*/) {
    return {};
}

} // namespace gpurun
