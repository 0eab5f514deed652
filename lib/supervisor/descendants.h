#pragma once

namespace gpurun {

// Signals every process below this one. For a subreaper, that includes those that called setsid.
void signal_descendants(int signal_number);

} // namespace gpurun
