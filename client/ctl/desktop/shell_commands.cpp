#include "client/ctl/desktop/shell_commands.h"

#include "base/files.h"
#include "base/report.h"
#include "cache/cached_decision.h"
#include "client/ctl/cli/output.h"

#include <wordexp.h>

#include <algorithm>
#include <map>

namespace gpurun {

extern const std::string_view bash_hook;
extern const std::string_view zsh_hook;
extern const std::string_view fish_hook;

namespace {

Result<int> print_shell_hook(const std::string& shell, Format format) {
    const std::map<std::string, std::string_view> hooks{
        {"bash", bash_hook}, {"zsh", zsh_hook}, {"fish", fish_hook}};
    const auto hook = hooks.find(lowercase(base_name(shell)));
    if (hook == hooks.end()) {
        report("there is no hook for the shell '{}'; choose bash, zsh or fish", shell);
        return exit_bad_usage;
    }
    if (format == Format::json)
        print_json({{"shell", hook->first}, {"script", hook->second}});
    else
        print_text(hook->second);
    return 0;
}

// The words of a typed command, as far as they can be known without running anything: they end at the
// first redirection or command substitution.
Strings expand_typed_words(std::string text) {
    constexpr size_t longest_text = 4096;
    text.resize(std::min(text.size(), longest_text));
    // glibc crashes on ${name:?} for a variable that only the shell knows.
    for (size_t at = 0; (at = text.find("${", at)) != std::string::npos; ++at)
        if (text.find('?', at) < text.find('}', at))
            text.resize(at);
    wordexp_t expansion{};
    while (wordexp(text.c_str(), &expansion, WRDE_NOCMD) != 0) {
        const size_t blank = text.find_last_of(" \t\n");
        if (blank == std::string::npos)
            return {};
        text.resize(blank);
    }
    const Handle<wordexp_t, wordfree> owner(&expansion);
    return {expansion.we_wordv, expansion.we_wordv + expansion.we_wordc};
}

bool is_shell_assignment(const std::string& word) {
    return word.find('=') < word.find('/');
}

bool calls_for_steering(const Decision& decision) {
    return !decision.host && (decision.verdict == Verdict::discrete || decision.compute || decision.light);
}

// Prints the command's name if gpurun would do anything for it. The hooks leave all others untouched.
Result<int> print_steered_name(const std::string& text, Format format) {
    Command command{expand_typed_words(text), real_path("."), Environment::current()};
    const auto name = std::ranges::find_if_not(command.argv, is_shell_assignment);
    for (const std::string_view assignment : std::span(command.argv.begin(), name))
        command.environment.set(assignment.substr(0, assignment.find('=')),
                                assignment.substr(assignment.find('=') + 1));
    command.argv.erase(command.argv.begin(), name);
    if (command.argv.empty() || base_name(command.argv[0]) == "gpurun")
        return exit_failed;

    const std::string& program = command.argv[0];
    // In `make && ./game` the program is not there yet, so only gpurun itself can tell.
    const bool unknown = program.contains('/') && !program.ends_with('/') && !path_exists(program);
    if (!unknown && !calls_for_steering(decide_for_launch(command)))
        return exit_failed;
    if (format == Format::json)
        print_json({{"name", program}});
    else
        print_text(formatted("{}\n", program));
    return 0;
}

} // namespace

void add_shell_commands(CommandLine& gpurunctl) {
    CommandLine shell =
        gpurunctl.subcommand("shell", "Print the hook that starts typed commands through gpurun");
    auto& name = shell.make_options<std::string>();
    shell.required_argument("SHELL", name, "bash, zsh or fish");
    shell.action([&name](Format format) { return print_shell_hook(name, format); });

    CommandLine steered = gpurunctl.subcommand("steered-name");
    auto& words = steered.make_options<Strings>();
    steered.foreign_command(words);
    steered.action([&words](Format format) { return print_steered_name(join(words, " "), format); });
}

} // namespace gpurun
