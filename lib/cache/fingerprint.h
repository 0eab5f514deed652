#pragma once

#include "model/command.h"
#include "model/inputs.h"

#include <cstdint>
#include <ctime>

// A cached decision holds while two fingerprints stay the same: the command's and its files'.
namespace gpurun {

// The parts of a command, besides its leading words, that a decision was made from.
struct CommandAspects {
    Strings variables;
    Strings telling_fragments;
    bool working_directory = false;
    bool all_words = false;
};

// How many words of the command the decision depends on.
size_t words_that_matter(const Command& command, const Inputs& inputs);
CommandAspects aspects_of(const Command& command, const Inputs& inputs);
// Only hashes of values are kept: arguments and variables can hold secrets.
uint64_t command_fingerprint(const Command& command, size_t leading_words, const CommandAspects& aspects);

// The paths, each ended by a null byte, of which a change shows any change to `paths`.
std::string paths_to_watch(const std::set<std::string>& paths);
uint64_t files_fingerprint(std::string_view watched_paths);

// The clock that file systems take their times from.
timespec file_clock_now();
// Whether a file may have changed after `moment`, or could yet change without getting a new time.
bool changed_since(std::string_view watched_paths, timespec moment);

} // namespace gpurun
