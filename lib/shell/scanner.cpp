#include "shell/parser.h"

#include "base/format.h"

#include <algorithm>

namespace gpurun {

ShellScript parse_shell(std::string_view source) {
    std::string text(without_bom(source));
    std::erase(text, '\r');
    ShellScript script;
    ShellParser::Limits limits;
    ShellParser parser(text, limits);
    try {
        parser.parse_all(script.statements);
    } catch (const ShellParser::SyntaxError& error) {
        script.error = formatted("line {}: {}", parser.line(), error.what());
    }
    return script;
}

bool is_name_character(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_';
}

ShellParser::Nesting::Nesting(Limits& limits) : limits_(limits) {
    constexpr int deepest = 64;
    constexpr int most_pieces = 30'000;
    if (++limits_.depth > deepest)
        throw SyntaxError("nested too deeply");
    if (++limits_.pieces > most_pieces)
        throw SyntaxError("too long");
}

size_t ShellParser::line() const {
    return 1 + std::ranges::count(source_.substr(0, at_), '\n');
}

bool ShellParser::take(std::string_view text) {
    if (peek() != text[0] || !looking_at(text))
        return false;
    at_ += text.size();
    return true;
}

void ShellParser::expect(std::string_view text) {
    if (!take(text))
        throw SyntaxError(formatted("expected {}", text));
}

bool ShellParser::at_keyword(std::string_view keyword) const {
    if (peek() != keyword[0] || !looking_at(keyword))
        return false;
    const char next = peek(keyword.size());
    return next == '\0' || std::string_view(" \t\n;&|<>()").contains(next);
}

bool ShellParser::take_keyword(std::string_view keyword) {
    return at_keyword(keyword) && take(keyword);
}

void ShellParser::expect_keyword(std::string_view keyword) {
    skip_lines();
    if (!take_keyword(keyword))
        throw SyntaxError(formatted("expected {}", keyword));
}

std::string_view ShellParser::take_until(char end) {
    const std::string_view text = source_.substr(at_, source_.find(end, at_) - at_);
    at_ += text.size();
    return text;
}

std::string_view ShellParser::take_name() {
    const size_t start = at_;
    while (is_name_character(peek()))
        ++at_;
    return source_.substr(start, at_ - start);
}

void ShellParser::skip_blanks() {
    while (take(" ") || take("\t") || take("\\\n")) {
    }
    if (peek() == '#')
        take_until('\n');
}

void ShellParser::skip_lines() {
    for (skip_blanks(); take("\n"); skip_blanks())
        skip_here_documents();
}

void ShellParser::skip_here_documents() {
    for (const HereDocument& document : std::exchange(pending_documents_, {})) {
        while (at_ < source_.size()) {
            const std::string_view text = take_until('\n');
            take("\n");
            if ((document.strips_tabs ? trim(text) : text) == document.delimiter)
                break;
        }
    }
}

void ShellParser::skip_parentheses() {
    int open = 0;
    do {
        if (at_end())
            throw SyntaxError("expected )");
        open += int(peek() == '(') - int(peek() == ')');
        ++at_;
    } while (open > 0);
}

bool ShellParser::take_redirection(ShellNode& node) {
    const size_t digits = peek() >= '0' && peek() <= '9' ? 1 + size_t(peek(1) >= '0' && peek(1) <= '9') : 0;
    const char sign = peek(digits);
    if ((sign != '<' && sign != '>' && !looking_at("&>")) || peek(digits + 1) == '(')
        return false;
    const bool standard_stream = digits == 0 || (digits == 1 && peek() <= '1');
    at_ += digits;
    const bool here_string = take("<<<");
    const bool here_document = !here_string && take("<<");
    const bool strips_tabs = here_document && take("-");
    if (!here_string && !here_document)
        for (const std::string_view spelling : {"&>>", "&>", ">>", ">&", ">|", "<&", "<>", ">", "<"})
            if (take(spelling))
                break;
    skip_blanks();
    const ShellWord target = word();
    if (here_document) {
        pending_documents_.push_back({.strips_tabs = strips_tabs});
        for (const ShellPart& part : target)
            pending_documents_.back().delimiter += part.text;
    }
    if (standard_stream)
        (sign == '<' ? node.redirects_input : node.redirects_output) = true;
    return true;
}

} // namespace gpurun
