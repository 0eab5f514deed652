#include "learning/running_program.h"

#include "base/files.h"
#include "history/history.h"
#include "inspect/inspect.h"

#include <algorithm>

namespace gpurun {
namespace {

std::string process_file(pid_t pid, std::string_view name) {
    return formatted("/proc/{}/{}", pid, name);
}

Strings read_words(const std::string& path) {
    const std::string text = read_file(path).value_or("");
    const auto words = split(text, {"\0", 1});
    return {words.begin(), words.end()};
}

// An upgrade may have replaced it since.
std::string executable_path(pid_t pid) {
    constexpr std::string_view mark = " (deleted)";
    const std::string path = link_target(process_file(pid, "exe"));
    return path.ends_with(mark) ? path.substr(0, path.size() - mark.size()) : path;
}

// Wine shows a Windows path as the command, and has mapped the file. Empty for any other process.
std::string windows_program(pid_t pid, const std::string& first_word) {
    const std::string name = "/" + lowercase(first_word.substr(first_word.find_last_of("\\/") + 1));
    if (!name.ends_with(".exe"))
        return "";
    const std::string maps = read_file(process_file(pid, "maps")).value_or("");
    for (const std::string_view line : split(maps, "\n"))
        if (lowercase(line).ends_with(name))
            return std::string(line.substr(line.find('/')));
    return "";
}

// The kernel names a process after its #! script. That shows up interpreters which nothing here knows.
bool runs_script(pid_t pid, const Strings& argv) {
    constexpr size_t longest_name = 15;
    const std::string name = read_attribute(process_file(pid, "comm"));
    for (size_t i = 0; i < std::min<size_t>(argv.size(), 3); ++i)
        if (base_name(argv[i]).substr(0, longest_name) == name)
            return i > 0;
    return false;
}

// Inside a Flatpak or an AppImage, the process's own paths mean nothing to the next launch.
Strings command_to_launch(pid_t pid, Strings argv, const Environment& environment) {
    const std::string executable = executable_path(pid);
    if (const auto id = environment.get("FLATPAK_ID"))
        return {"flatpak", "run", *id};
    if (const auto image = environment.get("APPIMAGE"), mount = environment.get("APPDIR");
        image && mount && executable.starts_with(*mount + "/"))
        return {*image};
    // A virtual environment's interpreter is a link, and only its own path leads to its packages.
    if (!argv[0].starts_with('/') || real_path(argv[0]) != executable)
        argv[0] = executable;
    return argv;
}

Result<Evidence> inspect_command(Command command) {
    auto view = View::open(std::move(command));
    return view ? inspect(*view) : fail(view.error());
}

Evidence evidence_of(Identity identity) {
    identity.paths = {identity.program};
    return {.identity = std::move(identity)};
}

} // namespace

Result<Evidence> inspect_process(pid_t pid) {
    const Strings argv = read_words(process_file(pid, "cmdline"));
    const Environment environment(read_words(process_file(pid, "environ")));
    if (argv.empty())
        return fail("process {} has ended", pid);

    const std::string windows = windows_program(pid, argv[0]);
    // A game's files may be in Steam's container, and its id says all that is needed.
    if (const std::string id = environment.value("SteamAppId"); parse_integer<uint64_t>(id).value_or(0) != 0)
        return evidence_of({.program = windows.empty() ? executable_path(pid) : windows, .steam_id = id});
    if (!windows.empty() && !environment.get("FLATPAK_ID"))
        return evidence_of({.program = windows, .interpreted = true});

    Command command{command_to_launch(pid, argv, environment), link_target(process_file(pid, "cwd")),
                    environment};
    auto evidence = inspect_command(command);
    // It may have left the directory in which its script was named.
    if (const std::string first = environment.value("PWD");
        evidence && history_key(evidence->identity).empty() && first.starts_with('/')) {
        command.directory = first;
        evidence = inspect_command(command);
    }
    if (evidence && !evidence->identity.interpreted && runs_script(pid, argv) &&
        evidence->identity.executable == executable_path(pid))
        return fail("{} is an interpreter", evidence->identity.executable);
    return evidence;
}

} // namespace gpurun
