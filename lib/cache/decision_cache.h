#pragma once

#include "model/command.h"
#include "model/decision.h"
#include "model/inputs.h"

#include <ctime>

namespace gpurun {

// Decisions under $XDG_CACHE_HOME/gpurun. Whatever is wrong with it, the only effect is a miss.
//
// A file is named after a hash of a command's leading words, and holds the latest few records for them, which
// differ in environment, directory or later words. Files are replaced whole, so nothing is locked.
class DecisionCache {
public:
    static constexpr size_t most_files = 500;

    // `decider` is the path of the gpurunctl whose decisions these are.
    DecisionCache(const Environment& environment, std::string decider);

    std::optional<Decisions> find(const Command& command) const;
    // `began` is file_clock_now() from before the first input was read.
    void store(const Command& command, Inputs inputs, const Decisions& decisions, timespec began) const;
    void clear() const;

private:
    std::string file_for(const Command& command, size_t leading_words) const;

    std::string directory_;
    std::string decider_;
};

} // namespace gpurun
