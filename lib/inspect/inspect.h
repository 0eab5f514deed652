#pragma once

#include "model/evidence.h"
#include "view/view.h"

namespace gpurun {

// Looks at what the view's command would run, and never runs it. What cannot be read is a problem in the
// evidence. The only errors are a command that does not exist (ENOENT) or cannot be executed (EACCES).
Result<Evidence> inspect(View& view);

} // namespace gpurun
