#include "base/files.h"
#include "shell/interpreter.h"

namespace gpurun {

void ShellInterpreter::run_command(const ShellNode& node) {
    used_guess_ = used_arguments_ = false;
    Strings argv = expand(node.words);
    if (argv.empty()) {
        const size_t work = work_;
        const auto substitutes = [](const ShellAssignment& assignment) {
            return !assignment.values.empty() &&
                   std::ranges::contains(assignment.values[0], ShellPart::Kind::command, &ShellPart::kind);
        };
        for (const ShellAssignment& assignment : node.assignments)
            assign(assignment);
        if (std::ranges::none_of(node.assignments, substitutes))
            state_.status = Truth::yes;
        if (node.redirects_input && work == work_) // $(<file)
            emit(unknown_text);
        return;
    }
    if (is_listed("export local declare typeset readonly", argv[0]))
        return declare(node, argv);
    if (node.assignments.empty())
        return run_words(std::move(argv));
    spend(state_.variables.size() * sizeof(Variable));
    const Variables earlier = state_.variables;
    for (const ShellAssignment& assignment : node.assignments) {
        assign(assignment);
        state_.variables[assignment.name].exported = true;
    }
    run_words(std::move(argv));
    for (const ShellAssignment& assignment : node.assignments)
        restore(earlier, assignment.name);
}

void ShellInterpreter::run_words(Strings argv, bool replaces_shell) {
    // Ahead of conda's own function and script, which ask Python what to do.
    if (const std::string environment = is_activation(argv) ? activated_environment(place().with(argv)) : "";
        !environment.empty()) {
        store("PATH", Strings{environment + "/bin:" + place().value("PATH")});
        state_.status = Truth::yes;
        return;
    }
    if (const auto function = functions_.find(argv[0]); function != functions_.end() && !replaces_shell)
        return call(*function->second, argv);
    const bool looks_up = argv[0] == "command" && argv.size() > 1 && is_listed("-v -V -pv -vp", argv[1]);
    auto name = argv.begin();
    while (!looks_up && name != argv.end() && is_listed("exec command builtin", *name)) {
        replaces_shell |= *name == "exec";
        for (++name; name != argv.end() && name->starts_with('-'); ++name)
            if (*name == "-a" && name + 1 != argv.end())
                ++name;
    }
    argv.erase(argv.begin(), name);
    if (argv.empty())
        return;
    if (replaces_shell || !run_builtin(argv))
        launch(std::move(argv), replaces_shell);
}

void ShellInterpreter::call(const ShellNode& function, const Strings& argv) {
    spend(state_.variables.size() * sizeof(Variable));
    const Variables earlier = state_.variables;
    Strings outer_locals = std::exchange(locals_, {"@"});
    const bool outer_may_have_returned = std::exchange(state_.may_have_returned, false);
    store("@", Strings(argv.begin() + 1, argv.end()));
    run(function);
    for (const std::string& name : std::exchange(locals_, std::move(outer_locals)))
        restore(earlier, name);
    if (std::exchange(state_.may_have_returned, outer_may_have_returned))
        state_.status = Truth::maybe;
    if (state_.flow != Flow::leave_shell)
        state_.flow = Flow::onward;
}

void ShellInterpreter::launch(Strings argv, bool replaces_shell) {
    const std::string name(base_name(argv[0]));
    if (const auto made = made_links_.find(name);
        made != made_links_.end() && argv[0].contains('/') && place().find_program(argv[0]).empty())
        argv[0] = made->second;
    // A script's own tool may share a name with the system's.
    const bool utility =
        is_utility(name) && (name == argv[0] || is_listed("/bin/* /usr/bin/* /sbin/* /usr/sbin/*", argv[0]));
    Invocation here = place();
    here.argv = argv;
    if (utility && (name == "ln" || name == "cp"))
        made_links_.merge(files_placed_by(here));
    const UtilityResult result = utility ? predict_utility(here, input_) : UtilityResult{};
    emit(result.output);
    state_.status = used_guess_ ? Truth::maybe : result.status;

    constexpr size_t most_launches = 64;
    auto& launches = reading_.launches;
    if (substitutions_ == 0) {
        // Only the latest utility can be what the script is for.
        std::erase_if(launches, [](const ShellLaunch& old) { return old.utility && !old.replaces_shell; });
        if (launches.size() == most_launches)
            launches.erase(launches.begin());
        launches.push_back(
            {surroundings(std::move(argv)), replaces_shell, used_arguments_, doubt_ > 0, utility});
        for (const auto& [variable, value] : launches.back().invocation.changes())
            spend(sizeof(Variable) + (value ? value->size() : 0));
    }
    if (replaces_shell)
        state_.flow = Flow::leave_shell;
}

void ShellInterpreter::emit(std::string_view text) {
    if (!output_)
        return;
    spend(text.size());
    output_->append(text);
}

} // namespace gpurun
