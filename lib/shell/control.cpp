#include "shell/interpreter.h"

namespace gpurun {

ShellReading read_shell_script(const Invocation& shell, std::string_view source) {
    const ShellScript script = parse_shell(source);
    ShellInterpreter exact(shell, ShellInterpreter::Mood::exact);
    ShellReading reading = exact.read(script);
    const auto is_program = [](const ShellLaunch& launch) { return !launch.utility; };
    if (!exact.ended_in_failure() || std::ranges::any_of(reading.launches, is_program))
        return reading;
    // Its checks failed, perhaps for want of a file that it creates itself, or of a display.
    return ShellInterpreter(shell, ShellInterpreter::Mood::hopeful).read(script);
}

ShellInterpreter::ShellInterpreter(Invocation shell, Mood mood) : shell_(std::move(shell)), mood_(mood) {
    state_.directory = shell_.entered_directory();
    store("0", Strings{shell_.argv.at(0)});
    store("BASH_SOURCE", Strings{shell_.argv[0]});
    store("@", shell_.from_argument(1).argv);
    store("IFS", Strings{" \t\n"});
    store("OPTIND", Strings{"1"});
    work_ = 0;
}

ShellReading ShellInterpreter::read(const ShellScript& script) {
    try {
        run_script(script, shell_.argv[0]);
    } catch (const Exhausted&) {
        state_.status = Truth::maybe;
        reading_.problems.push_back(formatted("{} does too much to be followed to its end", shell_.argv[0]));
    }
    return std::move(reading_);
}

void ShellInterpreter::run_script(const ShellScript& script, const std::string& name) {
    run(script.statements);
    if (!script.error.empty() && state_.flow == Flow::onward)
        add_once(reading_.problems, formatted("cannot follow {} past {}", name, script.error));
}

// Work is counted in bytes handled, which bounds time and memory alike.
void ShellInterpreter::spend(size_t work) {
    constexpr size_t most_work = size_t{4} << 20;
    constexpr int deepest = 120;
    work_ += work;
    if (work_ > most_work || depth_ > deepest || shell_.view().out_of_time())
        throw Exhausted{};
}

void ShellInterpreter::run(const ShellNode& node) {
    if (state_.flow != Flow::onward)
        return;
    constexpr size_t cost_of_a_step = 256;
    ++depth_;
    spend(cost_of_a_step);
    std::string* const output = output_;
    if (node.redirects_output)
        output_ = nullptr;
    if (node.redirects_input)
        input_ = unknown_text;
    dispatch(node);
    output_ = output;
    --depth_;
}

void ShellInterpreter::dispatch(const ShellNode& node) {
    using Kind = ShellNode::Kind;
    switch (node.kind) {
    case Kind::command:
        return run_command(node);
    case Kind::test:
        return run_test(node);
    case Kind::opaque:
        state_.status = Truth::maybe;
        return;
    case Kind::sequence:
    case Kind::arm:
        for (const ShellNode& child : node.children)
            run(child);
        return;
    case Kind::chain:
        return run_chain(node);
    case Kind::negation:
        run(node.children[0]);
        state_.status = !state_.status;
        return;
    case Kind::pipeline:
        return run_pipeline(node);
    case Kind::subshell:
        return run_subshell(node.children[0]);
    case Kind::branch:
        return run_branch(node.children);
    case Kind::while_loop:
        return run_while(node);
    case Kind::for_loop:
        return run_for(node);
    case Kind::selection: {
        used_guess_ = false;
        const std::string subject = expand_whole(node.words[0]).text;
        return run_arms(subject, used_guess_, node.children);
    }
    case Kind::function:
        functions_[node.name] = &node.children[0];
        return;
    }
}

Truth ShellInterpreter::decide(const ShellNode& condition) {
    ++doubt_; // What a condition starts is more likely a probe than the program.
    run(condition);
    --doubt_;
    return state_.status;
}

void ShellInterpreter::choose(Truth condition, const Action& then, const Action& otherwise) {
    if (condition != Truth::maybe)
        return condition == Truth::yes ? then() : otherwise();
    ++depth_;
    spend(state_.variables.size() * sizeof(Variable));
    State other = state_;
    ++doubt_;
    then();
    std::swap(other, state_);
    otherwise();
    --doubt_;
    --depth_;
    join(std::move(other));
}

// Merges the state after the first of two ways into the state after the second.
void ShellInterpreter::join(State first) {
    if (first.flow == Flow::leave_shell && state_.flow != Flow::leave_shell)
        return;
    if (state_.flow == Flow::leave_shell && first.flow != Flow::leave_shell) {
        state_ = std::move(first);
        return;
    }
    const auto is_useful = [](const Variable& variable) {
        const auto& values = variable.values;
        return values && !values->empty() && !values->front().empty() && is_known(values->front());
    };
    for (auto& [name, second] : state_.variables)
        second.guessed |= !first.variables.contains(name);
    for (auto& [name, variable] : first.variables) {
        Variable& second = state_.variables[name];
        const bool same = variable.values == second.values ||
                          (variable.values && second.values && *variable.values == *second.values);
        if (is_useful(variable) || !second.values)
            second.values = variable.values;
        second.guessed |= variable.guessed || !same;
        second.exported |= variable.exported;
    }
    if (!first.directory.empty() && is_known(first.directory))
        state_.directory = first.directory;
    if (first.status != state_.status)
        state_.status = Truth::maybe;
    state_.may_have_returned |= first.may_have_returned;
    if (first.flow != state_.flow)
        state_.may_have_returned |= std::max(first.flow, state_.flow) == Flow::leave_function;
    state_.flow = std::min(first.flow, state_.flow);
}

void ShellInterpreter::run_chain(const ShellNode& node) {
    run(node.children[0]);
    for (const ShellNode& link : std::span(node.children).subspan(1)) {
        if (state_.flow != Flow::onward)
            return;
        // In `prepare && work`, work is meant to run.
        const int expected = int(state_.status == Truth::maybe && !link.after_failure);
        doubt_ -= expected;
        choose(
            link.after_failure ? !state_.status : state_.status, [&] { run(link); },
            [&] { state_.status = truth(link.after_failure); });
        doubt_ += expected;
    }
}

void ShellInterpreter::run_branch(std::span<const ShellNode> clauses) {
    for (; clauses.size() >= 2; clauses = clauses.subspan(2))
        if (const Truth condition = decide(clauses[0]); condition != Truth::no)
            return choose(condition, [&] { run(clauses[1]); }, [&] { run_branch(clauses.subspan(2)); });
    if (state_.flow == Flow::onward)
        state_.status = Truth::yes;
    if (!clauses.empty())
        run(clauses[0]);
}

void ShellInterpreter::run_arms(const std::string& subject, bool guessed, std::span<const ShellNode> arms) {
    state_.status = Truth::yes;
    for (; !arms.empty(); arms = arms.subspan(1)) {
        Truth matches = Truth::no;
        for (const ShellWord& word : arms[0].words) {
            const std::string pattern = expand_whole(word).pattern;
            spend(subject.size());
            matches = either(matches, guessed && pattern != "*" ? Truth::maybe : match(pattern, subject));
        }
        if (matches == Truth::yes)
            return run(arms[0]);
        if (matches == Truth::maybe) // The later arms go first, as the usual case tends to be last.
            return choose(
                matches, [&] { run_arms(subject, guessed, arms.subspan(1)); }, [&] { run(arms[0]); });
    }
}

// Whether the loop goes on.
bool ShellInterpreter::run_turn(const Action& body) {
    body();
    const Flow flow = state_.flow;
    if (flow <= Flow::leave_loop)
        state_.flow = Flow::onward;
    return flow < Flow::leave_loop;
}

void ShellInterpreter::run_while(const ShellNode& node) {
    constexpr int most_turns = 64;
    const auto is_program = [](const ShellLaunch& launch) { return !launch.utility; };
    for (int turn = 0; turn < most_turns; ++turn) {
        const auto started = std::ranges::count_if(reading_.launches, is_program);
        const Truth condition = decide(node.children[0]);
        const bool goes_on = run_turn([&] { choose(condition, [&] { run(node.children[1]); }, [] {}); });
        if (!goes_on || condition != Truth::yes ||
            std::ranges::count_if(reading_.launches, is_program) > started)
            break;
    }
    if (state_.flow == Flow::onward)
        state_.status = Truth::yes;
}

void ShellInterpreter::run_for(const ShellNode& node) {
    for (std::string& value : expand(node.words)) {
        used_guess_ = false;
        store(node.name, Strings{std::move(value)});
        if (!run_turn([&] { run(node.children[0]); }))
            return;
    }
}

void ShellInterpreter::run_pipeline(const ShellNode& node) {
    for (const ShellNode& stage : std::span(node.children).first(node.children.size() - 1))
        input_ = capture(stage);
    run_subshell(node.children.back());
    input_ = unknown_text;
}

void ShellInterpreter::run_subshell(const ShellNode& node) {
    spend(state_.variables.size() * sizeof(Variable));
    State outer = state_;
    run(node);
    outer.status = state_.status;
    state_ = std::move(outer);
}

std::string ShellInterpreter::capture(const ShellNode& node) {
    std::string text;
    std::string* const outer = std::exchange(output_, &text);
    run_subshell(node);
    output_ = outer;
    return text;
}

} // namespace gpurun
