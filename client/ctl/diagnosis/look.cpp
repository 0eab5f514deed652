#include "client/ctl/diagnosis/look.h"

#include "wire/channel.h"

#include <algorithm>
#include <set>
#include <thread>

namespace gpurun {
namespace {

Activity ask_for_activity(bool with_holders) {
    const auto answer = ask_daemon({{"call", "activity"}, {"holders", with_holders}});
    auto activity = answer ? decode<Activity>(*answer) : fail(answer.error());
    if (activity)
        return std::move(*activity);
    return {.holders_complete = false, .tracing_error = "gpurund is not running, or does not answer"};
}

void measure_holders(Activity& activity, const Snapshot& machine) {
    const auto measurable = [&](const Holder& holder) {
        const Gpu* gpu = machine.find(holder.gpu);
        return holder.engine_ns && gpu != nullptr && gpu->kind == GpuKind::discrete && !gpu->power.asleep();
    };
    if (std::ranges::none_of(activity.holders, measurable))
        return;
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
    mark_busy(activity.holders, look_at_activity(machine).holders);
}

} // namespace

Activity look_at_activity(const Snapshot& machine) {
    // Looking through /proc is the whole cost, so it is done once: here if root, and otherwise by the daemon.
    Activity activity = ask_for_activity(geteuid() != 0);
    if (geteuid() != 0 && activity.holders_complete)
        return activity;
    HolderScan own = find_holders(machine.gpus);
    activity.holders_complete = own.complete;
    std::set<std::pair<pid_t, std::string>> known;
    for (const Holder& holder : activity.holders)
        known.emplace(holder.pid, holder.gpu);
    for (Holder& holder : own.holders)
        if (!known.contains({holder.pid, holder.gpu}))
            activity.holders.push_back(std::move(holder));
    return activity;
}

Activity observe_activity(SystemReader& system, const Snapshot& machine) {
    return system.observe<Activity>("activity", [&] {
        Activity activity = look_at_activity(machine);
        measure_holders(activity, machine);
        return activity;
    });
}

} // namespace gpurun
