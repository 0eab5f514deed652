#include "resolve/entries.h"

#include "base/files.h"
#include "base/paths.h"
#include "desktop_entry/exec.h"
#include "resolve/wrappers.h"

namespace gpurun {
namespace {

Environment xdg_variables(const Invocation& call) {
    Environment environment;
    for (const char* name : {"HOME", "XDG_DATA_HOME", "XDG_DATA_DIRS"})
        environment.set(name, call.value(name));
    return environment;
}

} // namespace

std::string user_data_directory(const Invocation& call) {
    return data_home(xdg_variables(call));
}

Strings entry_directories(const Invocation& call) {
    Strings directories;
    for (const std::string& data : data_directories(xdg_variables(call)))
        if (!data.ends_with(
                "/gpurun/menu")) // gpurun's own copies, which no longer say what the originals do.
            add_once(directories, data + "/applications");
    return directories;
}

Result<DesktopEntry> read_entry(View& view, const std::string& path) {
    const auto text = read_start(view, path, DesktopEntry::size_limit);
    if (!text)
        return fail(text.error());
    return DesktopEntry(*text);
}

void adopt_entry(Trail& trail, View& view, const std::string& path, const std::string& id) {
    auto entry = read_entry(view, path);
    if (!entry)
        return;
    const std::string_view name = base_name(path);
    add_once(trail.evidence.identity.desktop_ids,
             id.empty() ? std::string(name.substr(0, name.rfind('.'))) : id);
    trail.desktop_entry = std::move(*entry);
}

Trail follow_desktop_file(Trail trail, const Invocation& call, const std::string& path) {
    trail.ignores_arguments = false;
    trail.desktop_entry.reset();
    adopt_entry(trail, call.view(), path);
    const auto words =
        trail.desktop_entry ? split_exec(trail.desktop_entry->value("Exec")) : fail("it is unreadable");
    if (!words) {
        trail.note(formatted("cannot follow {}: {}", path, words.error().message));
        return trail;
    }
    Invocation inner = call.with(without_field_codes(*words));
    if (const std::string directory = trail.desktop_entry->value("Path"); !directory.empty())
        inner.enter(directory);
    return follow(std::move(trail), inner);
}

std::optional<Trail> follow_entry_launcher(Trail trail, const Invocation& call) {
    const std::string_view tool = base_name(call.argv[0]);
    const bool has_verb = tool == "gio" || tool.starts_with("kioclient");
    const size_t index = skip_options(call.argv, has_verb ? 2 : 1, "");
    if (index >= call.argv.size() || (has_verb && !is_listed("launch exec", call.argv[1])))
        return std::nullopt;
    const std::string& name = call.argv[index];
    if (!tool.starts_with("gtk"))
        return name.ends_with(".desktop")
                   ? std::optional(follow_desktop_file(std::move(trail), call, call.locate(name)))
                   : std::nullopt;
    for (const std::string& directory : entry_directories(call))
        if (const auto path =
                formatted("{}/{}{}", directory, name, name.ends_with(".desktop") ? "" : ".desktop");
            call.view().is_file(path))
            return follow_desktop_file(std::move(trail), call, path);
    trail.note(formatted("there is no desktop entry {}", name));
    return trail;
}

} // namespace gpurun
