#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

namespace gpurun {

// Everything that a decision was made from. While none of it changes, neither does the decision.
struct Inputs {
    std::set<std::string> paths; // Files and directories that were read, or looked for and missing.
    std::map<std::string, std::optional<std::string>> variables;
    bool working_directory = false;
};

} // namespace gpurun
