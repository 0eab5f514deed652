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

// The `withheld` variables are the command's, but must not act on the worker.
Result<Decisions> ask_worker(const std::string& gpurunctl, const Command& command, const Strings& withheld) {
    Spawn worker{.argv = {gpurunctl, "decide-for-launch"}, .environment = command.environment};
    if (!command.directory.empty())
        worker.argv.insert(worker.argv.end(), {"--directory", command.directory});
    for (const std::string& name : withheld) {
        if (const std::string value = command.environment.value(name); !value.empty())
            worker.argv.push_back(
                formatted("--{}={}", name == "LD_PRELOAD" ? "preload" : "library-path", value));
        worker.environment.unset(name);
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
        // A preloaded game overlay is meant for the program. The library path may be the one that gpurunctl
        // needs, or a game's, with libraries too old for it.
        auto answer = ask_worker(gpurunctl, command, {"LD_PRELOAD"});
        if (!answer && answer.error().code != ETIMEDOUT && command.environment.get("LD_LIBRARY_PATH"))
            answer = ask_worker(gpurunctl, command, {"LD_PRELOAD", "LD_LIBRARY_PATH"});
        if (!answer)
            return {.reasons = {"It could not be inspected: " + answer.error().message}};
        decisions = std::move(*answer);
    }
    const bool supply_matters = decisions->on_battery != decisions->on_mains;
    return std::move(supply_matters && on_battery() ? decisions->on_battery : decisions->on_mains);
}

} // namespace gpurun
