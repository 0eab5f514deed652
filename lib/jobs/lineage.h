#pragma once

#include "scheduling/pipelines.h"

#include <sys/types.h>

#include <vector>

namespace gpurun {

// `pid`, its parent, and so on up. Empty for a process that cannot be seen.
std::vector<pid_t> lineage_of(pid_t pid);

bool is_launcher(pid_t pid);
// Of this process, the one that was started without that environment variable; 0 if there is none.
pid_t nearest_ancestor_without(std::string_view variable);
// Whether it is a keeper whose launcher has ended.
bool is_keeper_left_behind(pid_t pid);

PipeEnds pipe_ends_of(pid_t pid);

} // namespace gpurun
