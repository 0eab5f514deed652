#pragma once

#include "diagnosis/finding.h"
#include "doctor/setup_facts.h"

namespace gpurun {

// What is wrong with the machine's set-up, ranked.
Findings examine(const SetupFacts& facts);

// The parts of examine().
Findings check_drivers(const SetupFacts& facts);
Findings check_graphics(const SetupFacts& facts);
Findings check_leftovers(const SetupFacts& facts);

// Another program that switches GPUs, and what gives it away.
struct SwitchingTool {
    std::string name;
    std::string service;
    std::string generated_file;
    std::string signature; // A word in that file, where its name alone proves nothing.
};
const std::vector<SwitchingTool>& switching_tools();

} // namespace gpurun
