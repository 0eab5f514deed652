#include "shell/parser.h"

#include <algorithm>
#include <array>

namespace gpurun {
namespace {

using NodeKind = ShellNode::Kind;

ShellNode wrap(NodeKind kind, ShellNode child) {
    ShellNode node{.kind = kind};
    node.children.push_back(std::move(child));
    return node;
}

bool declares_variables(const ShellWord& name) {
    constexpr std::array builtins{"export", "local", "declare", "typeset", "readonly"};
    return name.size() == 1 && std::ranges::contains(builtins, name[0].text);
}

} // namespace

void ShellParser::parse_all(ShellNode& sequence) {
    statements(sequence);
    if (at_ < source_.size())
        throw SyntaxError(at_end() ? "binary data" : "unexpected end of a block");
}

void ShellParser::statements(ShellNode& sequence) {
    constexpr std::array<std::string_view, 8> closers{"then", "elif", "else", "fi",
                                                      "do",   "done", "esac", "}"};
    for (skip_lines(); !at_end() && peek() != ')' && !looking_at(";;") && !looking_at(";&"); skip_lines()) {
        if (std::ranges::any_of(closers, [&](std::string_view keyword) { return at_keyword(keyword); }))
            return;
        ShellNode statement = chain();
        sequence.children.push_back(take("&") ? wrap(NodeKind::subshell, std::move(statement))
                                              : std::move(statement));
        if (!looking_at(";;") && !looking_at(";&"))
            take(";");
    }
}

ShellNode ShellParser::block(std::string_view closing_keyword) {
    ShellNode sequence;
    statements(sequence);
    if (!closing_keyword.empty())
        expect_keyword(closing_keyword);
    return sequence;
}

ShellNode ShellParser::chain() {
    ShellNode first = pipeline();
    if (!looking_at("&&") && !looking_at("||"))
        return first;
    ShellNode node = wrap(NodeKind::chain, std::move(first));
    while (looking_at("&&") || looking_at("||")) {
        const bool after_failure = peek() == '|';
        at_ += 2;
        skip_lines();
        node.children.emplace_back(pipeline()).after_failure = after_failure;
    }
    return node;
}

ShellNode ShellParser::pipeline() {
    const bool negated = take_keyword("!");
    ShellNode node = command();
    if (peek() == '|' && peek(1) != '|') {
        node = wrap(NodeKind::pipeline, std::move(node));
        while (peek(1) != '|' && take("|")) {
            take("&");
            skip_lines();
            node.children.push_back(command());
        }
    }
    return negated ? wrap(NodeKind::negation, std::move(node)) : std::move(node);
}

ShellNode ShellParser::command() {
    const Nesting nesting(limits_);
    skip_blanks();
    ShellNode node = compound_or_simple();
    for (skip_blanks(); take_redirection(node); skip_blanks()) {
    }
    return node;
}

ShellNode ShellParser::compound_or_simple() {
    if (take_keyword("if"))
        return branch();
    if (take_keyword("while"))
        return while_loop(false);
    if (take_keyword("until"))
        return while_loop(true);
    if (take_keyword("for") || take_keyword("select"))
        return for_loop();
    if (take_keyword("case"))
        return selection();
    if (take_keyword("[["))
        return test();
    if (take_keyword("{"))
        return block("}");
    if (take_keyword("function")) {
        skip_blanks();
        const ShellWord name = word();
        return function(name.empty() ? "" : name[0].text);
    }
    if (looking_at("((")) {
        skip_parentheses();
        return {.kind = NodeKind::opaque};
    }
    if (!take("("))
        return simple_command();
    ShellNode body = block();
    expect(")");
    return wrap(NodeKind::subshell, std::move(body));
}

ShellNode ShellParser::simple_command() {
    ShellNode node{.kind = NodeKind::command};
    const size_t start = at_;
    for (;; skip_blanks()) {
        if (take_redirection(node))
            continue;
        const bool may_assign = node.words.empty() || declares_variables(node.words[0]);
        if (auto assigned = may_assign ? assignment() : std::nullopt) {
            node.assignments.push_back(std::move(*assigned));
            continue;
        }
        if (peek() == '(' && node.words.size() == 1)
            return function(node.words[0][0].text);
        ShellWord next = word();
        if (next.empty())
            break;
        node.words.push_back(std::move(next));
    }
    if (at_ == start)
        throw SyntaxError("expected a command");
    return node;
}

ShellNode ShellParser::function(std::string name) {
    skip_blanks();
    if (take("(")) {
        skip_blanks();
        expect(")");
    }
    skip_lines();
    ShellNode node = wrap(NodeKind::function, command());
    node.name = std::move(name);
    return node;
}

ShellNode ShellParser::branch() {
    ShellNode node{.kind = NodeKind::branch};
    do {
        node.children.push_back(block("then"));
        node.children.push_back(block());
    } while (take_keyword("elif"));
    if (take_keyword("else"))
        node.children.push_back(block());
    expect_keyword("fi");
    return node;
}

ShellNode ShellParser::while_loop(bool until) {
    ShellNode condition = block("do");
    ShellNode node = wrap(NodeKind::while_loop,
                          until ? wrap(NodeKind::negation, std::move(condition)) : std::move(condition));
    node.children.push_back(block("done"));
    return node;
}

ShellNode ShellParser::for_loop() {
    skip_blanks();
    ShellNode node{.kind = NodeKind::for_loop, .name = std::string(take_name())};
    if (looking_at("((")) {
        skip_parentheses();
        node = wrap(NodeKind::while_loop, {.kind = NodeKind::opaque});
    } else if (skip_lines(); take_keyword("in")) {
        for (skip_blanks(); !node.words.emplace_back(word()).empty(); skip_blanks()) {
        }
        node.words.pop_back();
    } else {
        node.words.push_back({{.kind = ShellPart::Kind::parameter, .quoted = true, .text = "@"}});
    }
    skip_blanks();
    take(";");
    skip_lines();
    const bool braces = take_keyword("{");
    if (!braces)
        expect_keyword("do");
    node.children.push_back(block(braces ? "}" : "done"));
    return node;
}

ShellNode ShellParser::selection() {
    ShellNode node{.kind = NodeKind::selection};
    skip_blanks();
    node.words.push_back(word());
    expect_keyword("in");
    for (skip_lines(); !take_keyword("esac"); skip_lines()) {
        ShellNode arm{.kind = NodeKind::arm};
        take("(");
        do {
            skip_blanks();
            arm.words.push_back(word());
            skip_blanks();
        } while (take("|"));
        expect(")");
        arm.children.push_back(block());
        node.children.push_back(std::move(arm));
        if (take(";;") || take(";"))
            take("&");
    }
    return node;
}

ShellNode ShellParser::test() {
    ShellNode node{.kind = NodeKind::test};
    for (skip_lines(); !take_keyword("]]"); skip_lines())
        if (node.words.emplace_back(word(" \t\n")).empty())
            throw SyntaxError("expected ]]");
    return node;
}

} // namespace gpurun
