#pragma once

#include "shell/syntax.h"

#include <stdexcept>

namespace gpurun {

// Recursive descent, straight from characters: what a shell token is depends on where it stands.
class ShellParser {
public:
    struct SyntaxError : std::runtime_error {
        using std::runtime_error::runtime_error;
    };

    struct Limits {
        int depth = 0;
        int pieces = 0;
    };

    ShellParser(std::string_view source, Limits& limits) : source_(source), limits_(limits) {}

    // Appends to `sequence`, so that what precedes a SyntaxError is kept.
    void parse_all(ShellNode& sequence);
    size_t line() const;

private:
    class Nesting {
    public:
        explicit Nesting(Limits& limits);
        Nesting(const Nesting&) = delete;
        ~Nesting() { --limits_.depth; }

    private:
        Limits& limits_;
    };

    struct HereDocument {
        std::string delimiter;
        bool strips_tabs = false;
    };

    // scanner.cpp
    char peek(size_t ahead = 0) const { return at_ + ahead < source_.size() ? source_[at_ + ahead] : '\0'; }
    bool at_end() const { return peek() == '\0'; }
    bool looking_at(std::string_view text) const { return source_.substr(at_).starts_with(text); }
    bool take(std::string_view text);
    void expect(std::string_view text);
    bool at_keyword(std::string_view keyword) const;
    bool take_keyword(std::string_view keyword);
    void expect_keyword(std::string_view keyword);
    std::string_view take_until(char end);
    std::string_view take_name();
    void skip_blanks();
    void skip_lines();
    void skip_here_documents();
    void skip_parentheses();
    bool take_redirection(ShellNode& node);

    // words.cpp
    ShellWord word(std::string_view ends = " \t\n;&|<>()");
    void word_piece(ShellWord& word, bool quoted);
    void double_quoted(ShellWord& word);
    void dollar(ShellWord& word, bool quoted);
    ShellPart braced_parameter(bool quoted);
    ShellPart backquoted();
    ShellPart substitution();
    ShellPart arithmetic();
    std::optional<ShellAssignment> assignment();

    // statements.cpp
    void statements(ShellNode& sequence);
    ShellNode block(std::string_view closing_keyword = "");
    ShellNode chain();
    ShellNode pipeline();
    ShellNode command();
    ShellNode compound_or_simple();
    ShellNode simple_command();
    ShellNode function(std::string name);
    ShellNode branch();
    ShellNode while_loop(bool until);
    ShellNode for_loop();
    ShellNode selection();
    ShellNode test();

    std::string_view source_;
    size_t at_ = 0;
    Limits& limits_;
    std::vector<HereDocument> pending_documents_;
};

} // namespace gpurun
