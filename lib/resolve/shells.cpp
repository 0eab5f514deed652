#include "base/files.h"
#include "resolve/trail.h"
#include "shell/shell.h"

#include <algorithm>

namespace gpurun {
namespace {

struct ShellCommand {
    size_t operand = 1; // The index of the script or, with -c, the code.
    bool inline_code = false;
    bool reads_input = false;
};

ShellCommand parse_shell_command(const Strings& argv) {
    ShellCommand command;
    for (size_t& i = command.operand;
         i < argv.size() && (argv[i].starts_with('-') || argv[i].starts_with('+'));) {
        const std::string& option = argv[i++];
        if (option == "--" || option == "-")
            break;
        const bool is_long = option.starts_with("--");
        command.inline_code |= is_long ? option == "--command" : option.contains('c');
        command.reads_input |= !is_long && option.contains('s');
        i += size_t(is_long ? is_listed("--rcfile --init-file", option)
                            : option.ends_with('o') || option.ends_with('O'));
    }
    return command;
}

bool are_namesakes(std::string_view script, std::string_view program) {
    const auto stem = [](std::string_view path) {
        const std::string_view name = base_name(path);
        return lowercase(name.substr(0, name.find_first_of(".-_")));
    };
    constexpr size_t shortest = 3;
    return std::min(stem(script).size(), stem(program).size()) >= shortest &&
           (stem(script).starts_with(stem(program)) || stem(program).starts_with(stem(script)));
}

// How likely a launch is to be what the script exists for.
int prominence(const ShellLaunch& launch, const std::string& script) {
    const int score = 4 * int(launch.replaces_shell) + 4 * int(launch.forwards_arguments) +
                      3 * int(!launch.doubtful) + 2 * int(are_namesakes(script, launch.invocation.argv[0]));
    return launch.utility ? score - 100 : score;
}

// Fills the unknown parts of a program's name from the files that exist.
Invocation with_likely_program(Invocation call, const std::string& script) {
    while (call.argv.size() > 1 && call.argv[0] == unknown_text && !call.argv[1].starts_with('-'))
        call.argv.erase(call.argv.begin());
    if (!is_known(call.entered_directory()))
        call.enter(parent_path(script));
    std::string& name = call.argv[0];
    if (name == unknown_text && std::ranges::any_of(call.argv, [](const std::string& word) {
            return is_listed("-jar -cp -classpath", word);
        }))
        name = "java";
    if (is_known(name) || base_name(name) == unknown_text || !name.contains('/'))
        return call;
    std::string pattern = escape_glob(
        name.starts_with(unknown_mark) ? parent_path(script) + name.substr(name.find('/')) : name);
    std::ranges::replace(pattern, unknown_mark, '*');
    for (const std::string& path : call.glob(pattern))
        if (is_executable_file(call.view(), path))
            name = path;
    return call;
}

// What else the script starts needs a GPU as much as its main program does.
void add_companion(Trail& trail, Trail companion) {
    std::ranges::move(companion.examinations, std::back_inserter(trail.examinations));
    for (Sighting& finding : companion.evidence.findings)
        trail.found(std::move(finding.signal), std::move(finding.detail));
}

Trail follow_launches(Trail trail, std::vector<ShellLaunch> launches, const std::string& script,
                      bool inline_code) {
    constexpr size_t most_followed = 8;
    std::ranges::reverse(launches);
    std::ranges::stable_sort(launches, std::greater(),
                             [&](const ShellLaunch& launch) { return prominence(launch, script); });
    std::optional<Trail> chosen;
    bool sure_of_choice = false;
    std::set<Strings> followed;
    for (const ShellLaunch& launch : launches) {
        const bool is_purpose =
            !launch.utility || inline_code || launch.replaces_shell || launch.forwards_arguments;
        if (!is_purpose || (chosen && (launch.utility || (launch.doubtful && sure_of_choice))) ||
            followed.size() == most_followed || !followed.insert(launch.invocation.argv).second)
            continue;
        Trail beyond = follow(trail, with_likely_program(launch.invocation, script));
        const bool is_first = &launch == launches.data();
        if (!beyond.reached() && is_first)
            trail.evidence.problems = beyond.evidence.problems;
        else if (beyond.reached() && chosen)
            add_companion(*chosen, std::move(beyond));
        else if (beyond.reached() &&
                 (!beyond.ends_in_shell || launch.replaces_shell || launch.forwards_arguments || inline_code))
            chosen = std::move(beyond);
        sure_of_choice |= chosen && launch.replaces_shell && !launch.doubtful;
    }
    return chosen ? std::move(*chosen) : std::move(trail);
}

Trail follow_source(Trail trail, const Invocation& shell, std::string_view source, bool inline_code) {
    ShellReading reading = read_shell_script(shell, source);
    for (std::string& problem : reading.problems)
        trail.note(std::move(problem));
    const Strings& paths = trail.evidence.identity.paths;
    const std::string script = paths.empty() ? shell.argv[0] : paths.back();
    return follow_launches(std::move(trail), std::move(reading.launches), script, inline_code);
}

} // namespace

Trail follow_shell(Trail trail, const Invocation& call) {
    trail.ignores_arguments = false;
    const ShellCommand command = parse_shell_command(call.argv);
    if (command.operand >= call.argv.size() || command.reads_input)
        return trail;
    const std::string& operand = call.argv[command.operand];
    if (command.inline_code) {
        const Invocation shell = call.from_argument(command.operand + 1);
        return follow_source(std::move(trail), shell.argv.empty() ? call.with({call.argv[0]}) : shell,
                             operand, true);
    }
    const bool searches = !operand.contains('/') && !call.view().status(call.locate(operand));
    const std::string searched = searches ? call.find_program(operand) : "";
    const Strings links = find_operand(trail, call, searched.empty() ? operand : searched);
    if (links.empty())
        return trail;
    trail.pass(links);
    Invocation shell = call.from_argument(command.operand);
    shell.argv[0] = call.locate(searched.empty() ? operand : searched);
    if (const auto source = read_start(call.view(), links.back(), shell_script_limit))
        trail = follow_source(std::move(trail), shell, *source, false);
    else
        trail.note(source.error().message);
    if (!trail.reached()) {
        trail.ends_in_shell = true;
        trail.arrive_in(executable_of(call), links, shell);
    }
    return trail;
}

} // namespace gpurun
