#include "base/files.h"
#include "desktop_entry/exec.h"
#include "resolve/entries.h"
#include "resolve/wrappers.h"

namespace gpurun {
namespace {

// The scalar under a path of keys, in the plain block style that snapcraft writes.
std::string yaml_value(std::string_view document, const Strings& wanted) {
    std::vector<size_t> indents; // Of the keys matched so far.
    size_t level_indent = std::string_view::npos;
    for (const std::string_view line : split(without_bom(document), "\r\n")) {
        const size_t indent = line.find_first_not_of(' ');
        if (indent == std::string_view::npos || line[indent] == '#')
            continue;
        if (!indents.empty() && indent <= indents.back())
            break;
        level_indent = std::min(level_indent, indent);
        const std::string key = wanted[indents.size()] + ":";
        if (indent != level_indent || !line.substr(indent).starts_with(key))
            continue;
        if (indents.size() + 1 == wanted.size()) {
            const std::string_view value = trim(line.substr(indent + key.size()));
            return std::string(value.starts_with('"') || value.starts_with('\'')
                                   ? value.substr(1, value.size() - 2)
                                   : value);
        }
        indents.push_back(indent);
        level_indent = std::string_view::npos;
    }
    return "";
}

std::string with_snap_directory(std::string text, const std::string& directory) {
    for (const std::string_view variable : {"${SNAP}/", "$SNAP/"})
        for (size_t at = 0; (at = text.find(variable, at)) != std::string::npos; at += directory.size())
            text.replace(at, variable.size(), directory + "/");
    return text;
}

Invocation inside_snap(const Invocation& call, const std::string& directory, const std::string& libraries) {
    Invocation inner = call;
    inner.set("SNAP", directory);
    inner.prepend("PATH", formatted("{0}/usr/bin:{0}/bin:{0}/usr/games:{0}", directory));
    Strings paths{with_snap_directory(libraries, directory), directory + "/lib", directory + "/usr/lib"};
    std::ranges::move(call.glob(escape_glob(directory) + "/usr/lib/*-linux-gnu*"), std::back_inserter(paths));
    std::erase_if(paths, [](const std::string& path) { return path.empty(); });
    inner.set("LD_LIBRARY_PATH", join(paths, ":"));
    return inner;
}

} // namespace

std::optional<Trail> follow_snap(Trail trail, const Invocation& call) {
    // /snap/bin/NAME is a link to snap, which then behaves as `snap run NAME`.
    const bool by_link = base_name(call.argv[0]) != "snap";
    const size_t index = by_link ? 0 : skip_options(call.argv, 2, "");
    if (index >= call.argv.size() || (!by_link && call.argv[1] != "run"))
        return std::nullopt;
    const std::string whole_name(base_name(call.argv[index]));
    const std::string snap = whole_name.substr(0, whole_name.find('.'));
    const std::string app = whole_name.substr(whole_name.find('.') + 1);
    trail.evidence.sandboxed = true;
    trail.pass({by_link ? call.argv[0] : "/snap/bin/" + whole_name});

    std::string directory;
    for (const std::string& mounts :
         {by_link ? parent_path(parent_path(call.argv[0])) : "/snap", std::string("/var/lib/snapd/snap")})
        if (directory.empty())
            directory = call.view().real_path(formatted("{}/{}/current", mounts, snap));
    const std::string manifest =
        read_start(call.view(), directory + "/meta/snap.yaml", DesktopEntry::size_limit).value_or("");
    const auto command = split_exec(yaml_value(manifest, {"apps", app, "command"}));
    if (directory.empty() || !command) {
        trail.note(formatted("cannot find the command of the snap {}", whole_name));
        return trail;
    }
    if (!trail.desktop_entry)
        adopt_entry(trail, call.view(), formatted("{}/meta/gui/{}.desktop", directory, app),
                    snap + "_" + app);

    Invocation inner = inside_snap(call, directory, yaml_value(manifest, {"environment", "LD_LIBRARY_PATH"}))
                           .from_argument(index + 1);
    Strings words;
    for (const std::string& word : *command)
        if (!words.empty() || !word.ends_with("desktop-launch") || command->size() == 1)
            words.push_back(with_snap_directory(word, directory));
    if (!words.empty() && !words[0].starts_with('/') && words[0].contains('/'))
        words[0] = directory + "/" + words[0];
    inner.argv.insert(inner.argv.begin(), words.begin(), words.end());
    return follow(std::move(trail), inner);
}

} // namespace gpurun
