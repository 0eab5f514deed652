#include "cache/cached_decision.h"

#include "base/paths.h"
#include "base/process.h"
#include "cache/decision_cache.h"
#include "cache/encoding.h"
#include "machine/supply.h"

namespace gpurun {
namespace {

// Inspection stops by itself before this. It is for a worker that is stuck.
constexpr std::chrono::seconds worker_time_limit{3};

Result<Decisions> ask_worker(const std::string& gpurunctl, const Command& command) {
    Spawn worker{.argv = {gpurunctl, "decide-for-launch"}, .environment = command.environment};
    if (!command.directory.empty())
        worker.argv.insert(worker.argv.end(), {"--directory", command.directory});
    // What is preloaded, such as a game overlay, is meant for the program and must not run in the worker.
    if (const std::string preload = command.environment.value("LD_PRELOAD"); !preload.empty()) {
        worker.argv.push_back("--preload=" + preload);
        worker.environment.unset("LD_PRELOAD");
    }
    worker.argv.emplace_back("--");
    worker.argv.insert(worker.argv.end(), command.argv.begin(), command.argv.end());

    const auto finished = capture(std::move(worker), worker_time_limit);
    if (!finished)
        return fail(finished.error());
    if (const auto answer = Decoder(finished->output).record())
        return Decoder(*answer).decisions();
    if (const std::string_view message = trim(finished->error); !message.empty())
        return fail("{}", message.substr(0, message.find('\n')));
    return fail("{} ended with status {}", gpurunctl, finished->status);
}

} // namespace

Decision decide_for_launch(const Command& command) {
    const std::string gpurunctl = sibling_program("gpurunctl");
    std::optional<Decisions> decisions = DecisionCache(command.environment, gpurunctl).find(command);
    if (!decisions) {
        auto answer = ask_worker(gpurunctl, command);
        if (!answer)
            return {.reasons = {"It could not be inspected: " + answer.error().message}};
        decisions = std::move(*answer);
    }
    const bool supply_matters = decisions->on_battery != decisions->on_mains;
    return std::move(supply_matters && on_battery() ? decisions->on_battery : decisions->on_mains);
}

} // namespace gpurun
