#include "client/launcher/jobs/warm_start.h"

#include "base/files.h"
#include "base/paths.h"
#include "jobs/card_facts.h"
#include "jobs/connect.h"
#include "jobs/protocol.h"
#include "ranks/engines.h"

#include <algorithm>

namespace gpurun {

void request_warm_start(const Snapshot& machine, const Environment& environment,
                        const std::function<bool()>& uses_cuda) {
    // A job has seen to it already, and Slurm would count a daemon as part of its own.
    if (std::ranges::none_of(machine.gpus, &Gpu::uses_nvidia_driver) || inside_slurm(environment) ||
        environment.get(job_variable))
        return;
    const bool costs_sleep = std::ranges::any_of(
        machine.gpus, [](const Gpu& gpu) { return gpu.uses_nvidia_driver() && can_runtime_suspend(gpu); });
    // The daemon decides, since the launcher reads no settings. Without any, its answer is known.
    const auto has_settings = [&] {
        return path_exists(system_config_directory(environment) + "/config.toml") ||
               path_exists(config_home(environment) + "/gpurun/config.toml");
    };
    if ((costs_sleep && !has_settings()) || !uses_cuda())
        return;
    if (const auto daemon = connect_or_start_daemon(environment, std::chrono::milliseconds(50)))
        std::ignore = daemon->send({{"call", "warm"}});
}

} // namespace gpurun
