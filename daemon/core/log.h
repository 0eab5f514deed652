#pragma once

#include "base/text.h"

#include <syslog.h>

namespace gpurun {

void show_debug_messages();

// To the journal with `fields` (GPURUN_GPU=...) when running as a service, otherwise to standard error.
void log_message(int priority, std::string_view message, const Strings& fields = {});

} // namespace gpurun
