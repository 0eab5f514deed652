#pragma once

#include "base/text.h"

namespace gpurun {

struct ShellNode;
struct ShellPart;
using ShellWord = std::vector<ShellPart>;

struct ShellPart {
    enum class Kind { text, parameter, command, arithmetic };

    Kind kind = Kind::text;
    bool quoted = false;
    std::string text;      // The literal text, or the parameter's name.
    std::string subscript; // ${name[subscript]}
    std::string operation; // Such as ":-" or "%%"; "length" for ${#name} and "indirect" for ${!name}.
    ShellWord operand;     // Of the operation, or the arithmetic expression.
    std::vector<ShellNode> body;
};

struct ShellAssignment {
    std::string name;
    std::vector<ShellWord> values;
    bool array = false;
    bool append = false;
};

struct ShellNode {
    enum class Kind {
        command,    // assignments and words
        test,       // [[ words ]]
        opaque,     // (( )), whose result is never known
        sequence,   // children
        chain,      // children joined by && and ||
        negation,   // one child
        pipeline,   // children
        subshell,   // one child
        branch,     // condition, body, condition, body... and perhaps the else
        while_loop, // condition, body
        for_loop,   // name, words, body
        selection,  // case: one word, and arms
        arm,        // patterns as words, body
        function,   // name, body
    };

    Kind kind = Kind::sequence;
    bool after_failure = false; // In a chain: follows ||, not &&.
    bool redirects_input = false;
    bool redirects_output = false;
    std::string name;
    std::vector<ShellAssignment> assignments;
    std::vector<ShellWord> words;
    std::vector<ShellNode> children;
};

struct ShellScript {
    ShellNode statements; // All that come before the error, which is as far as a shell would get.
    std::string error;
};

bool is_name_character(char c);

// Parses POSIX shell with the common extensions of bash, in bounded time and memory.
ShellScript parse_shell(std::string_view source);

} // namespace gpurun
