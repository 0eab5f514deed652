#include "daemon/manager/inspection.h"

#include "base/json.h"
#include "base/paths.h"
#include "base/process.h"

#include <pwd.h>

#include <array>

namespace gpurun {
namespace {

// Not LD_PRELOAD or its like, with which a caller could run code of its own inside this service.
constexpr std::array passed_variables{"PATH",           "HOME",          "XDG_CONFIG_HOME", "XDG_CACHE_HOME",
                                      "XDG_STATE_HOME", "XDG_DATA_HOME", "XDG_DATA_DIRS",   "PYTHONPATH",
                                      "VIRTUAL_ENV",    "CONDA_PREFIX",  "SteamAppId"};

Strings worker_command(uid_t uid, const Command& command) {
    passwd entry{};
    passwd* user = nullptr;
    std::array<char, 16384> buffer;
    getpwuid_r(uid, &entry, buffer.data(), buffer.size(), &user);

    Strings argv;
    if (uid != geteuid()) {
        constexpr gid_t nobody = 65534;
        argv = {"setpriv", formatted("--reuid={}", uid),
                formatted("--regid={}", user ? user->pw_gid : nobody),
                user ? "--init-groups" : "--clear-groups", "--"};
    }
    argv.insert(argv.end(), {"env", "--chdir=" + (command.directory.empty() ? "/" : command.directory),
                             formatted("HOME={}", user ? user->pw_dir : "/")});
    for (const char* name : passed_variables)
        if (const auto value = command.environment.get(name))
            argv.push_back(formatted("{}={}", name, *value));
    argv.insert(argv.end(), {sibling_program("gpurunctl"), "explain", "--json", "--"});
    argv.insert(argv.end(), command.argv.begin(), command.argv.end());
    return argv;
}

} // namespace

Result<Decision> decide_as(uid_t uid, const Command& command) {
    Spawn request{.argv = worker_command(uid, command)};
    request.environment.unset("NOTIFY_SOCKET");
    const auto worker = capture(std::move(request), std::chrono::seconds(5));
    if (!worker)
        return fail(worker.error());
    if (worker->status != 0 && worker->error.empty())
        return fail("the inspection ended with status {}", worker->status);
    if (worker->status != 0)
        return fail(Error{printable(trim(worker->error)), worker->status == 127 ? ENOENT : 0});
    try {
        const Json answer = parse_json(worker->output).value_or(Json());
        return Decision{.verdict =
                            answer.at("verdict") == "discrete" ? Verdict::discrete : Verdict::integrated,
                        .compute = answer.at("compute"),
                        .reasons = answer.at("reasons")};
    } catch (const Json::exception& error) {
        return fail("gpurunctl gave an unexpected answer: {}", error.what());
    }
}

} // namespace gpurun
