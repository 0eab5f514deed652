#pragma once

#include "shell/shell.h"
#include "shell/syntax.h"
#include "shell/utilities.h"

#include <deque>
#include <functional>

namespace gpurun {

// Walks a script's syntax tree with values that may be partly unknown.
class ShellInterpreter {
public:
    // A hopeful run looks past the checks that made an exact one give up.
    enum class Mood { exact, hopeful };

    ShellInterpreter(Invocation shell, Mood mood);
    ShellReading read(const ShellScript& script);
    bool ended_in_failure() const { return state_.status == Truth::no; }

private:
    struct Exhausted {};
    enum class Flow { onward, next_turn, leave_loop, leave_function, leave_shell };

    struct Variable {
        std::shared_ptr<const Strings> values; // Null when unset. Shared, as every open condition copies all.
        bool exported = false;
        bool guessed = false; // Taken from one of two ways: good for finding a file, not for deciding a test.
    };
    using Variables = std::map<std::string, Variable>;

    struct State {
        Variables variables; // "@" is the positional parameters.
        std::string directory;
        Truth status = Truth::yes;
        Flow flow = Flow::onward;
        bool may_have_returned = false;
    };

    // A word on its way to becoming arguments.
    struct Field {
        std::string text;
        std::string pattern; // The text with what was quoted escaped.
        bool present = false;
        bool has_wildcard = false;
    };
    using Fields = std::vector<Field>;
    using Action = std::function<void()>;

    // control.cpp
    void spend(size_t work);
    void run(const ShellNode& node);
    void dispatch(const ShellNode& node);
    void run_script(const ShellScript& script, const std::string& name);
    Truth decide(const ShellNode& condition);
    void choose(Truth condition, const Action& then, const Action& otherwise);
    void join(State first);
    void run_chain(const ShellNode& node);
    void run_branch(std::span<const ShellNode> clauses);
    void run_arms(const std::string& subject, bool guessed, std::span<const ShellNode> arms);
    bool run_turn(const Action& body);
    void run_while(const ShellNode& node);
    void run_for(const ShellNode& node);
    void run_pipeline(const ShellNode& node);
    void run_subshell(const ShellNode& node);
    std::string capture(const ShellNode& node);

    // variables.cpp
    std::optional<Strings> lookup(const std::string& name);
    void store(const std::string& name, std::optional<Strings> values);
    void assign(const ShellAssignment& assignment);
    void restore(const Variables& earlier, const std::string& name);
    Invocation surroundings(Strings argv = {}) const;
    Invocation place() const;

    // expansion.cpp
    Strings expand(std::span<const ShellWord> words);
    Field expand_whole(const ShellWord& word);
    void expand_into(Fields& fields, const ShellWord& word, bool splits, bool nested = false);
    void expand_parameter(Fields& fields, const ShellPart& part, bool splits);
    std::optional<Strings> parameter_values(const ShellPart& part);
    Strings edited(const ShellPart& part, Strings values);
    void append(Fields& fields, std::string_view text, bool quoted, bool splits);
    std::string calculate(std::string_view expression);

    // commands.cpp
    void run_command(const ShellNode& node);
    void run_words(Strings argv, bool replaces_shell = false);
    void call(const ShellNode& function, const Strings& argv);
    void launch(Strings argv, bool replaces_shell);
    void emit(std::string_view text);

    // builtins.cpp
    bool run_builtin(const Strings& argv);
    void declare(const ShellNode& node, const Strings& argv);
    void change_directory(const Strings& argv);
    void include(const Strings& argv);
    void evaluate(const Strings& argv);
    void set_parameters(const Strings& argv);
    void shift(const Strings& argv);
    void leave(const Strings& argv);
    void forget(const Strings& argv);
    void look_up_command(const Strings& argv);
    void read_options(const Strings& argv);

    // conditions.cpp
    Truth test(std::span<const std::string> words, bool patterns);
    Truth test_unary(const std::string& operation, const std::string& operand);
    void run_test(const ShellNode& node);

    Invocation shell_;
    Mood mood_;
    State state_;
    ShellReading reading_;
    std::deque<ShellScript> included_; // Owns the bodies of their functions.
    std::map<std::string, const ShellNode*> functions_;
    std::map<std::string, std::string> made_links_; // By name: what ln and cp would have put in place.
    Strings locals_;

    std::string* output_ = nullptr; // Null while it goes to the terminal or a file.
    std::string input_ = unknown_text;
    size_t work_ = 0;
    int depth_ = 0;
    int doubt_ = 0;
    int substitutions_ = 0;
    // About the command being expanded.
    bool used_guess_ = false;
    bool used_arguments_ = false;
};

} // namespace gpurun
