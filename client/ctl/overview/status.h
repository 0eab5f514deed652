#pragma once

#include "base/result.h"
#include "client/ctl/cli/command_line.h"

namespace gpurun {

Result<int> show_status(Format format);

} // namespace gpurun
