#include "shell/parser.h"

namespace gpurun {
namespace {

void append_text(ShellWord& word, std::string_view text, bool quoted) {
    if (word.empty() || word.back().kind != ShellPart::Kind::text || word.back().quoted != quoted)
        word.push_back({.quoted = quoted});
    word.back().text += text;
}

bool is_one_of(char c, std::string_view characters) {
    return characters.find(c) != std::string_view::npos;
}

} // namespace

ShellWord ShellParser::word(std::string_view ends) {
    const Nesting nesting(limits_);
    ShellWord parts;
    if (take("<(") || take(">("))
        parts.push_back(substitution());
    while (!at_end()) {
        if (is_one_of(peek(), "?*+@!") && peek(1) == '(' && is_one_of('(', ends)) { // An extended glob.
            ++at_;
            skip_parentheses();
            append_text(parts, "*", false);
        } else if (is_one_of(peek(), ends)) {
            break;
        } else {
            word_piece(parts, false);
        }
    }
    return parts;
}

void ShellParser::word_piece(ShellWord& word, bool quoted) {
    if (const std::string_view name = take_name(); !name.empty()) {
        append_text(word, name, quoted);
    } else if (take("\\\n")) {
        return;
    } else if (peek() == '\\' && peek(1) != '\0' && (!quoted || is_one_of(peek(1), "$`\"\\"))) {
        append_text(word, source_.substr(at_ + 1, 1), true);
        at_ += 2;
    } else if (!quoted && take("'")) {
        append_text(word, take_until('\''), true);
        expect("'");
    } else if (take("\"")) {
        double_quoted(word);
    } else if (take("`")) {
        word.push_back(backquoted());
        word.back().quoted = quoted;
    } else if (take("$")) {
        dollar(word, quoted);
    } else {
        append_text(word, source_.substr(at_++, 1), quoted);
    }
}

void ShellParser::double_quoted(ShellWord& word) {
    if (peek() == '"')
        append_text(word, "", true);
    while (!at_end() && peek() != '"')
        word_piece(word, true);
    expect("\"");
}

void ShellParser::dollar(ShellWord& word, bool quoted) {
    const Nesting nesting(limits_);
    if (!quoted && take("'")) {
        const size_t start = at_;
        while (!at_end() && peek() != '\'')
            at_ += peek() == '\\' && peek(1) != '\0' ? 2 : 1;
        const std::string_view text = source_.substr(start, at_ - start);
        append_text(word, text == "\\n" ? "\n" : text, true);
        return expect("'");
    }
    if (!quoted && peek() == '"')
        return;
    if (take("(("))
        word.push_back(arithmetic());
    else if (take("("))
        word.push_back(substitution());
    else if (take("{"))
        word.push_back(braced_parameter(quoted));
    else if (!at_end() && is_one_of(peek(), "0123456789@*#?$!-"))
        word.push_back({.kind = ShellPart::Kind::parameter, .text = {source_[at_++]}});
    else if (is_name_character(peek()))
        word.push_back({.kind = ShellPart::Kind::parameter, .text = std::string(take_name())});
    else
        return append_text(word, "$", quoted);
    word.back().quoted = quoted;
}

ShellPart ShellParser::braced_parameter(bool quoted) {
    ShellPart part{.kind = ShellPart::Kind::parameter};
    if (is_name_character(peek(1)) || peek(1) == '@')
        part.operation = take("#") ? "length" : take("!") ? "indirect" : "";
    part.text = take_name();
    if (part.text.empty() && !at_end() && peek() != '}')
        part.text = source_[at_++];
    if (take("[")) {
        part.subscript = take_until(']');
        expect("]");
    }
    for (const std::string_view operation :
         {":-", ":=", ":+", ":?", "##", "%%", "//", "-", "=", "+", "?", "#", "%", "/", ":"})
        if (part.operation.empty() && take(operation))
            part.operation = operation;
    // Patterns keep their meaning, and their own quoting, inside double quotes.
    const bool literal = quoted && part.operation.find_first_of("#%/") == std::string::npos;
    while (!at_end() && peek() != '}')
        word_piece(part.operand, literal);
    expect("}");
    return part;
}

ShellPart ShellParser::backquoted() {
    std::string inner;
    for (; !at_end() && peek() != '`'; ++at_) {
        if (peek() == '\\' && peek(1) != '\0' && is_one_of(peek(1), "$`\\"))
            ++at_;
        inner += peek();
    }
    expect("`");
    const Nesting nesting(limits_);
    ShellPart part{.kind = ShellPart::Kind::command};
    ShellParser(inner, limits_).parse_all(part.body.emplace_back());
    return part;
}

ShellPart ShellParser::substitution() {
    ShellPart part{.kind = ShellPart::Kind::command};
    part.body.push_back(block());
    expect(")");
    return part;
}

ShellPart ShellParser::arithmetic() {
    ShellPart part{.kind = ShellPart::Kind::arithmetic};
    for (int open = 2; open > 0;) {
        if (at_end())
            throw SyntaxError("expected ))");
        open += int(peek() == '(') - int(peek() == ')');
        if (peek() == ')' && open < 2)
            ++at_;
        else
            word_piece(part.operand, true);
    }
    return part;
}

std::optional<ShellAssignment> ShellParser::assignment() {
    const size_t start = at_;
    ShellAssignment result{.name = std::string(take_name())};
    const bool element = !result.name.empty() && take("[");
    if (element) { // Scripts that set single elements nearly always do it in order.
        while (!at_end() && !is_one_of(peek(), "]\n"))
            ++at_;
        take("]");
    }
    result.append = take("+") || element;
    result.array = element;
    if (result.name.empty() || !take("=")) {
        at_ = start;
        return std::nullopt;
    }
    if (!take("(")) {
        result.values.push_back(word());
        return result;
    }
    result.array = true;
    for (skip_lines(); !take(")"); skip_lines())
        if (result.values.emplace_back(word()).empty())
            throw SyntaxError("expected )");
    return result;
}

} // namespace gpurun
