#pragma once

#include "base/result.h"
#include "model/command.h"
#include "model/decision.h"

#include <sys/types.h>

namespace gpurun {

// Blocks while a gpurunctl with the user's identity decides, so that root parses none of a user's files.
Result<Decision> decide_as(uid_t uid, const Command& command);

} // namespace gpurun
