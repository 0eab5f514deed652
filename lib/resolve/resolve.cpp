#include "resolve/resolve.h"

#include "base/files.h"
#include "resolve/entries.h"

#include <algorithm>

namespace gpurun {
namespace {

Result<> check_startable(const Invocation& call) {
    const std::string name = call.argv.empty() ? "" : call.argv[0];
    const std::string path = call.find_program(name);
    const auto status = path.empty() ? std::nullopt : call.view().status(path);
    if (path.empty())
        return fail(Error{
            formatted("{}: {}", name, name.contains('/') ? "no such file" : "command not found"), ENOENT});
    if (status && S_ISDIR(status->st_mode))
        return fail(Error{formatted("{}: is a directory", name), EACCES});
    if (status && S_ISREG(status->st_mode) && (status->st_mode & 0111) == 0 && !path.ends_with(".desktop"))
        return fail(Error{formatted("{}: not executable; chmod +x would make it so", path), EACCES});
    return {};
}

// Steam exports the id to all that it starts. Shortcuts to other programs get 0.
std::string steam_id_in_environment(const Invocation& call) {
    for (const char* name : {"SteamAppId", "STEAM_COMPAT_APP_ID"})
        if (std::string id = call.value(name); parse_integer<uint64_t>(id).value_or(0) != 0)
            return id;
    return "";
}

// Lets the cache serve `editor OTHER-FILE` from the decision about `editor FILE`.
void record_leading_words(const Trail& trail, View& view) {
    const Strings& argv = view.argv();
    const size_t passed = trail.argv.size() - 1;
    if (trail.ignores_arguments && trail.reached() && passed < argv.size() &&
        std::equal(trail.argv.begin() + 1, trail.argv.end(), argv.end() - std::ptrdiff_t(passed)))
        view.inputs().leading_words = argv.size() - passed;
}

} // namespace

Result<Resolution> resolve(View& view) {
    const Invocation call(view);
    if (const auto startable = check_startable(call); !startable)
        return fail(startable.error());
    Trail trail = follow({}, call);
    if (!trail.reached())
        trail.arrive({call.find_program(call.argv[0])}, call);
    find_entries(trail, call);
    record_leading_words(trail, view);

    Resolution resolution{.evidence = std::move(trail.evidence),
                          .argv = std::move(trail.argv),
                          .desktop_entry = std::move(trail.desktop_entry)};
    Evidence& evidence = resolution.evidence;
    if (resolution.desktop_entry) {
        evidence.identity.desktop_categories = resolution.desktop_entry->list("Categories");
        evidence.desktop_entry_prefers_discrete |= resolution.desktop_entry->prefers_discrete_gpu();
    }
    if (evidence.identity.steam_id.empty())
        evidence.identity.steam_id = steam_id_in_environment(call);
    if (!evidence.identity.steam_id.empty())
        evidence.findings.push_back({"steam-game", evidence.identity.steam_id});
    for (const Trail::Examination& examine : trail.examinations)
        examine(resolution);
    for (std::string& problem : evidence.problems)
        std::ranges::replace(problem, unknown_mark, '?');
    return resolution;
}

} // namespace gpurun
