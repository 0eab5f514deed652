#pragma once

#include <map>
#include <string>

namespace gpurun {

// Gives bytes to a parser, and says whether it made something of them. A broken property throws.
using FuzzTarget = bool (*)(std::string_view bytes);

// By the name of their folder of seeds.
const std::map<std::string, FuzzTarget>& fuzz_targets();

} // namespace gpurun
