#include "decide/remember.h"

#include "base/paths.h"
#include "cache/fingerprint.h"
#include "decide/decider.h"

#include <csignal>

namespace gpurun {

DecisionCache own_cache(const Environment& environment) {
    return {environment, sibling_program("gpurunctl")};
}

Result<> decide_and_remember(const Command& command, const std::function<void(const Decisions&)>& deliver) {
    const timespec began = file_clock_now();
    auto view = View::open(command);
    if (!view)
        return fail(view.error());
    const auto decisions = Decider(command.environment).decide(*view);
    if (!decisions)
        return fail(decisions.error());
    deliver(*decisions);
    std::signal(SIGXFSZ, SIG_IGN); // Under a file size limit, fail like on a full disk.
    if (!view->out_of_time())      // From a warmer disk cache, the next try may get to the end.
        own_cache(command.environment).store(command, std::move(view->inputs()), *decisions, began);
    return {};
}

} // namespace gpurun
