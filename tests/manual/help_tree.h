#pragma once

#include "client/ctl/desktop/help_text.h"
#include "tests/support/sandbox.h"

#include <map>
#include <set>

namespace gpurun {

using Names = std::set<std::string>;

// The --help of a command and of all its subcommands, by their words: "gpurunctl rule set".
inline std::map<std::string, HelpText> help_tree(const Sandbox& sandbox, const std::string& command) {
    const HelpText help(sandbox.shell(command + " --help").output);
    std::map<std::string, HelpText> tree{{command, help}};
    for (const HelpText::Item& subcommand : help.subcommands)
        tree.merge(help_tree(sandbox, command + " " + subcommand.names.at(0)));
    return tree;
}

inline Names names_of(const std::vector<HelpText::Item>& items) {
    Names names;
    for (const HelpText::Item& item : items)
        names.insert(item.names.begin(), item.names.end());
    return names;
}

} // namespace gpurun
