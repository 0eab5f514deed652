#include "base/files.h"
#include "resolve/entries.h"
#include "resolve/wrappers.h"

#include <algorithm>

namespace gpurun {
namespace {

// The directory with the metadata and files of the first installation that has `ref`. Empty if none does.
std::string find_deployment(const Invocation& call, const std::string& ref,
                            std::span<const std::string> options) {
    const auto has = [&](const char* option) { return std::ranges::contains(options, option); };
    Strings installations;
    if (!has("--system"))
        installations.push_back(
            call.variable("FLATPAK_USER_DIR").value_or(user_data_directory(call) + "/flatpak"));
    if (!has("--user") && !has("-u"))
        installations.push_back(call.variable("FLATPAK_SYSTEM_DIR").value_or("/var/lib/flatpak"));
    for (const std::string& installation : installations)
        for (const std::string& metadata :
             call.glob(formatted("{}/{}/active/metadata", escape_glob(installation), ref)))
            return call.view().real_path(parent_path(metadata));
    return "";
}

// ID[/ARCH[/BRANCH]], with the parts that options give.
std::string find_application(const Invocation& call, size_t index, const std::string& id) {
    const std::string& ref = call.argv[index];
    const auto options = std::span(call.argv).first(index);
    const bool has_branch = std::ranges::count(ref, '/') >= 2;
    const std::string branch =
        has_branch ? std::string(base_name(ref)) : option_value(call.argv, index, "--branch");
    const std::string current =
        branch.empty() ? find_deployment(call, formatted("app/{}/current", escape_glob(id)), options) : "";
    return current.empty()
               ? find_deployment(
                     call, formatted("app/{}/*/{}", escape_glob(id), branch.empty() ? "*" : branch), options)
               : current;
}

Invocation inside_flatpak(const Invocation& call, const std::string& deployment,
                          const DesktopEntry& metadata) {
    Invocation inner = call;
    inner.mount("/app", deployment + "/files");
    const std::string runtime =
        find_deployment(call, "runtime/" + escape_glob(metadata.value("runtime", "Application")), {});
    if (!runtime.empty()) {
        inner.mount("/usr", runtime + "/files");
        inner.mount("/bin", runtime + "/files/bin");
    }
    inner.set("PATH", "/app/bin:/usr/bin");
    Strings libraries{"/app/lib", "/app/lib64"};
    std::ranges::move(inner.glob("/usr/lib/*-linux-gnu*"), std::back_inserter(libraries));
    inner.set("LD_LIBRARY_PATH", join(libraries, ":"));
    inner.set("PYTHONPATH", join(inner.glob("/app/lib/python3*/site-packages"), ":"));
    for (const DesktopEntry::Line& line : metadata.lines())
        if (line.group == "Environment" && !line.key.empty() && !line.value.empty())
            inner.set(line.key,
                      line.key == "LD_LIBRARY_PATH" ? line.value + ":" + inner.value(line.key) : line.value);
    return inner;
}

} // namespace

std::optional<Trail> follow_flatpak(Trail trail, const Invocation& call) {
    const size_t verb = skip_options(call.argv, 1, "");
    const size_t index = skip_options(call.argv, verb + 1, "--branch --arch --command --runtime --env --cwd");
    if (index >= call.argv.size() || call.argv[verb] != "run")
        return std::nullopt;
    const std::string ref = call.argv[index].substr(call.argv[index].starts_with("app/") ? 4 : 0);
    const std::string id = ref.substr(0, ref.find('/'));
    trail.evidence.identity.flatpak_id = id;
    trail.evidence.sandboxed = true;

    const std::string deployment = find_application(call, index, id);
    const auto metadata = deployment.empty() ? fail("the Flatpak {} is not installed", id)
                                             : read_entry(call.view(), deployment + "/metadata");
    if (!metadata) {
        trail.note(metadata.error().message);
        return trail;
    }
    for (const char* tree : {"export", "files"})
        if (!trail.desktop_entry)
            adopt_entry(trail, call.view(),
                        formatted("{}/{}/share/applications/{}.desktop", deployment, tree, id));
    Invocation inner = inside_flatpak(call, deployment, *metadata).from_argument(index);
    inner.argv[0] = option_value(call.argv, index, "--command");
    if (inner.argv[0].empty())
        inner.argv[0] = metadata->value("command", "Application");
    return follow(std::move(trail), inner);
}

} // namespace gpurun
