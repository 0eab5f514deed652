#include "resolve/wrappers.h"

#include "desktop_entry/exec.h"
#include "invocation/conda.h"

#include <algorithm>

namespace gpurun {
namespace {

using Launcher = std::optional<Trail> (*)(Trail, const Invocation&);

Launcher find_launcher(std::string_view name) {
    constexpr std::pair<std::string_view, Launcher> launchers[] = {
        {"env", follow_env},
        {"flatpak", follow_flatpak},
        {"snap", follow_snap},
        {conda_programs, follow_conda},
        {"uv poetry pdm pipenv pixi", follow_python_project},
        {"pyenv", follow_pyenv},
        {"gtk-launch gtk4-launch gio dex kioclient kioclient5", follow_entry_launcher},
    };
    for (const auto& [names, launcher] : launchers)
        if (is_listed(names, name))
            return launcher;
    return nullptr;
}

// Moves leading NAME=VALUE words into the environment.
Invocation with_assignments(const Invocation& call, size_t first) {
    Invocation inner = call;
    for (; first < call.argv.size(); ++first) {
        const std::string& word = call.argv[first];
        const size_t equals = word.find('=');
        if (equals == std::string::npos || equals > word.find('/'))
            break;
        inner.set(word.substr(0, equals), word.substr(equals + 1));
    }
    return inner.from_argument(first);
}

size_t command_index(const Wrapper& wrapper, const Strings& argv) {
    size_t index = skip_options(argv, 1, wrapper.valued_options);
    if (!wrapper.verb.empty() && (index >= argv.size() || !is_listed(wrapper.verb, argv[index++])))
        return argv.size();
    if (!wrapper.separator.empty())
        return std::ranges::find(argv, wrapper.separator) - argv.begin() + 1;
    return skip_options(argv, index + wrapper.operands, wrapper.valued_options);
}

} // namespace

size_t skip_options(const Strings& argv, size_t start, std::string_view valued_options) {
    while (start < argv.size() && argv[start].starts_with('-')) {
        if (argv[start] == "--")
            return start + 1;
        start += is_listed(valued_options, argv[start]) ? 2 : 1;
    }
    return start;
}

std::string option_value(const Strings& argv, size_t end, std::string_view options) {
    std::string value;
    for (size_t i = 1; i < std::min(end, argv.size()); ++i) {
        const size_t equals = argv[i].find('=');
        if (!is_listed(options, std::string_view(argv[i]).substr(0, equals)))
            continue;
        if (equals != std::string::npos)
            value = argv[i].substr(equals + 1);
        else if (i + 1 < argv.size())
            value = argv[i + 1];
    }
    return value;
}

bool is_wrapper(std::string_view name) {
    return find_launcher(name) || find_wrapper(name);
}

std::optional<Trail> follow_wrapper(std::string_view name, Trail trail, const Invocation& call) {
    if (const Launcher launcher = find_launcher(name))
        return launcher(std::move(trail), call);
    const Wrapper& wrapper = *find_wrapper(name);
    const size_t index = command_index(wrapper, call.argv);
    Invocation inner = with_assignments(call, index);
    // A link such as ls -> busybox selects an applet: its arguments are no command.
    if (inner.argv.empty() || (name == "busybox" && !call.argv[0].ends_with(name)))
        return std::nullopt;
    if (name == "flock" && is_listed("-c --command", call.argv[index - 1]))
        inner.argv.insert(inner.argv.begin(), {"/bin/sh", "-c"});
    if (const std::string libraries = option_value(call.argv, index, "--library-path"); !libraries.empty())
        inner.set("LD_LIBRARY_PATH", libraries);
    if (const std::string id = option_value(call.argv, index, "AppId"); !id.empty())
        trail.evidence.identity.steam_id = id;
    if (!wrapper.signal.empty())
        trail.found(std::string(wrapper.signal), std::string(name));
    trail.evidence.sandboxed |= wrapper.sandbox;
    return follow(std::move(trail), inner);
}

std::optional<Trail> follow_env(Trail trail, const Invocation& call) {
    Invocation inner = call;
    Strings& argv = inner.argv;
    size_t i = 1;
    for (int splits_left = 4; i < argv.size() && argv[i].starts_with('-'); ++i) {
        const std::string option = argv[i];
        const bool is_long = option.starts_with("--");
        const size_t name_end =
            is_long ? option.find('=') : std::min(option.find_first_of("uCSa"), option.size()) + 1;
        const std::string name = option.substr(0, name_end);
        if (option == "-" || option == "--ignore-environment" || (!is_long && name.contains('i')))
            inner.clear_environment();
        const char letter = !is_long                   ? name.back()
                            : name == "--unset"        ? 'u'
                            : name == "--chdir"        ? 'C'
                            : name == "--split-string" ? 'S'
                                                       : '-';
        if (!std::string_view("uCSa").contains(letter))
            continue;
        const std::string value = name_end < option.size() ? option.substr(name_end + size_t(is_long))
                                  : i + 1 < argv.size()    ? argv[++i]
                                                           : "";
        if (letter == 'u')
            inner.set(value, std::nullopt);
        if (letter == 'C')
            inner.enter(value);
        if (const auto words = split_exec(value); letter == 'S' && words && splits_left-- > 0)
            argv.insert(argv.begin() + std::ptrdiff_t(i) + 1, words->begin(), words->end());
    }
    inner = with_assignments(inner, i);
    return inner.argv.empty() ? std::nullopt : std::optional(follow(std::move(trail), inner));
}

} // namespace gpurun
