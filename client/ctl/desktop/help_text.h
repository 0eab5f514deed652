#pragma once

#include "base/text.h"

namespace gpurun {

// What a command's --help lists. Completions are read from it, so they cannot fall behind the programs.
struct HelpText {
    struct Item {
        Strings names;     // -d and --discrete. None for a positional argument.
        std::string value; // The placeholder of its value, such as SIZE; empty for a flag or subcommand.
        std::string description;

        // The words that the value may be, given as "a|b" or described as "a, b or c".
        Strings choices() const;
    };

    explicit HelpText(std::string_view text);

    std::vector<Item> options;
    std::vector<Item> subcommands;
    std::vector<Item> positionals;
    bool runs_command = false;
};

} // namespace gpurun
