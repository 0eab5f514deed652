#include "base/files.h"
#include "shell/interpreter.h"

namespace gpurun {

bool ShellInterpreter::run_builtin(const Strings& argv) {
    using Builtin = void (ShellInterpreter::*)(const Strings&);
    static constexpr std::pair<std::string_view, Builtin> builtins[] = {
        {"cd pushd popd", &ShellInterpreter::change_directory},
        {". source", &ShellInterpreter::include},
        {"eval", &ShellInterpreter::evaluate},
        {"set", &ShellInterpreter::set_parameters},
        {"shift", &ShellInterpreter::shift},
        {"exit return break continue", &ShellInterpreter::leave},
        {"unset read mapfile readarray", &ShellInterpreter::forget},
        {"command type which hash", &ShellInterpreter::look_up_command},
        {"getopts", &ShellInterpreter::read_options},
    };
    const std::string& name = argv[0];
    const auto operands = std::span(argv).subspan(1);
    const auto* const builtin =
        std::ranges::find_if(builtins, [&](const auto& row) { return is_listed(row.first, name); });
    if (builtin != std::end(builtins)) {
        (this->*builtin->second)(argv);
    } else if (name == "test" || (name == "[" && argv.back() == "]")) {
        const Truth result = test(operands.first(operands.size() - size_t(name == "[")), false);
        state_.status = used_guess_ ? Truth::maybe : result;
    } else if (is_listed("echo printf pwd", name)) {
        if (output_)
            emit(predict_utility(place().with(argv), input_).output);
        state_.status = Truth::yes;
    } else if (is_listed(": true false alias disown setopt shopt trap ulimit umask unalias", name)) {
        state_.status = truth(name != "false");
    } else if (is_listed("[ wait let jobs kill", name)) {
        state_.status = Truth::maybe;
    } else {
        return false;
    }
    return true;
}

void ShellInterpreter::declare(const ShellNode& node, const Strings& argv) {
    const bool exports = argv[0] == "export" || std::ranges::contains(argv, "-x");
    const bool local = !locals_.empty() && !exports && argv[0] != "readonly";
    Strings names;
    for (const ShellAssignment& assignment : node.assignments) {
        assign(assignment);
        names.push_back(assignment.name);
    }
    for (const std::string& word : std::span(argv).subspan(1)) {
        if (word.starts_with('-'))
            continue;
        const std::string& name = names.emplace_back(word.substr(0, word.find('=')));
        if (name.size() < word.size())
            store(name, Strings{word.substr(name.size() + 1)});
        else if (local)
            store(name, std::nullopt);
        else if (!state_.variables.contains(name))
            store(name, lookup(name));
    }
    for (const std::string& name : names) {
        state_.variables[name].exported |= exports;
        if (local)
            locals_.push_back(name);
    }
    state_.status = Truth::yes;
}

void ShellInterpreter::change_directory(const Strings& argv) {
    const bool has_operand = argv.size() > 1 && !is_listed("-P -L --", argv.back());
    const bool back = argv[0] == "popd" || argv.back() == "-";
    const std::string target = has_operand && !back
                                   ? argv.back()
                                   : gpurun::join(lookup(back ? "OLDPWD" : "HOME").value_or(Strings{}), "");
    Invocation here = place();
    const std::string previous = state_.directory.empty() ? "." : state_.directory;
    if (back && target == ".") { // Where the script began. Naming it would tie the decision to it.
        state_.directory.clear();
    } else {
        here.enter(target);
        const bool physical = std::ranges::contains(argv, "-P") && is_known(target);
        const std::string real = physical ? here.view().real_path(place().locate(target)) : "";
        state_.directory = real.empty() ? here.entered_directory() : real;
    }
    spend(state_.directory.size());
    store("OLDPWD", Strings{previous});
    // A directory that is missing may be one that the script has just made.
    const bool there = state_.directory.empty() ||
                       (is_known(state_.directory) && here.view().is_directory(state_.directory));
    state_.status = there ? Truth::yes : Truth::maybe;
}

void ShellInterpreter::include(const Strings& argv) {
    state_.status = Truth::maybe;
    if (argv.size() < 2 || !is_known(argv[1]))
        return;
    const Invocation here = place();
    const std::string searched = here.find_program(argv[1]);
    const std::string path = searched.empty() ? here.locate(argv[1]) : searched;
    const auto source = read_start(here.view(), path, shell_script_limit);
    if (!source) {
        if (doubt_ == 0 && is_known(path))
            add_once(reading_.problems, source.error().message);
        return;
    }
    spend(source->size() * 8); // Its syntax tree is that much larger.
    const Variables earlier = state_.variables;
    store("BASH_SOURCE", Strings{path});
    if (argv.size() > 2)
        store("@", Strings(argv.begin() + 2, argv.end()));
    state_.status = Truth::yes;
    run_script(included_.emplace_back(parse_shell(*source)), path);
    restore(earlier, "BASH_SOURCE");
    if (argv.size() > 2)
        restore(earlier, "@");
    if (state_.flow == Flow::leave_function)
        state_.flow = Flow::onward;
}

void ShellInterpreter::evaluate(const Strings& argv) {
    const std::string source = gpurun::join(std::span(argv).subspan(1), " ");
    spend(source.size() * 8);
    if (source == unknown_text)
        state_.status = Truth::maybe;
    else
        run(included_.emplace_back(parse_shell(source)).statements);
}

void ShellInterpreter::set_parameters(const Strings& argv) {
    state_.status = Truth::yes;
    auto word = argv.begin() + 1;
    for (; word != argv.end() && *word != "--" && (word->starts_with('-') || word->starts_with('+')); ++word)
        if (word->ends_with('o') && word + 1 != argv.end())
            ++word;
    if (word != argv.end())
        store("@", Strings(word + int(*word == "--"), argv.end()));
}

void ShellInterpreter::shift(const Strings& argv) {
    Strings parameters = lookup("@").value_or(Strings{});
    const auto count = argv.size() > 1 ? parse_integer<int>(argv[1]) : 1;
    const bool possible = count && *count >= 0 && size_t(*count) <= parameters.size();
    if (possible)
        parameters.erase(parameters.begin(), parameters.begin() + *count);
    store("@", std::move(parameters));
    state_.status = count ? truth(possible) : Truth::maybe;
}

void ShellInterpreter::leave(const Strings& argv) {
    if (argv[0] == "break" || argv[0] == "continue") {
        state_.flow = argv[0] == "break" ? Flow::leave_loop : Flow::next_turn;
        return;
    }
    if (argv.size() > 1)
        state_.status = is_known(argv[1]) && !used_guess_ ? truth(argv[1] == "0") : Truth::maybe;
    if (argv[0] == "return")
        state_.flow = Flow::leave_function;
    else if (mood_ == Mood::exact || state_.status != Truth::no || doubt_ > 0)
        state_.flow = Flow::leave_shell;
}

void ShellInterpreter::forget(const Strings& argv) {
    const bool unsets = argv[0] == "unset";
    const bool functions = unsets && argv.size() > 1 && argv[1] == "-f";
    for (const std::string& name : std::span(argv).subspan(1)) {
        if (functions)
            functions_.erase(name);
        else if (!name.empty() && std::ranges::all_of(name, is_name_character))
            store(name, unsets ? std::nullopt : std::optional(Strings{unknown_text}));
    }
    state_.status = unsets ? Truth::yes : Truth::maybe;
}

void ShellInterpreter::look_up_command(const Strings& argv) {
    const std::string& name = argv.back();
    const std::string path = functions_.contains(name) ? name : place().find_program(name);
    if (!is_known(name))
        emit(unknown_text);
    else if (!path.empty() && argv[0] != "hash")
        emit(path + "\n");
    const bool open = !is_known(name) || used_guess_ || (path.empty() && mood_ == Mood::hopeful);
    state_.status = open ? Truth::maybe : truth(!path.empty());
}

// Options are taken one to a word.
void ShellInterpreter::read_options(const Strings& argv) {
    const Strings parameters = lookup("@").value_or(Strings{});
    size_t next = parse_integer<size_t>(calculate("OPTIND - 1")).value_or(parameters.size());
    state_.status = Truth::no;
    if (argv.size() < 3 || next >= parameters.size() || parameters[next].size() < 2 ||
        parameters[next][0] != '-')
        return;
    const std::string& option = parameters[next++];
    if (option != "--") {
        const std::string letter = option.substr(1, 1);
        if (argv[1].contains(letter + ":"))
            store("OPTARG", Strings{option.size() > 2 || next == parameters.size() ? option.substr(2)
                                                                                   : parameters[next++]});
        store(argv[2], Strings{argv[1].contains(letter) ? letter : "?"});
        state_.status = Truth::yes;
    }
    store("OPTIND", Strings{std::to_string(next + 1)});
}

} // namespace gpurun
