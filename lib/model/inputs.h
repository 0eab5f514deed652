#pragma once

#include <cstdint>
#include <ctime>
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
    // This many words at the start of the command matter as they are. The others, such as an editor's file
    // name, matter only if one of them contains one of `telling_fragments`, which are in lower case.
    size_t leading_words = SIZE_MAX;
    std::set<std::string> telling_fragments;
    std::optional<time_t> valid_until; // Seconds since 1970.
};

} // namespace gpurun
