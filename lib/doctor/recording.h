#pragma once

#include "diagnosis/system_reader.h"
#include "model/gpu.h"

namespace gpurun {

// Adds to the reader's copy the files from which discover_gpus() and its like would build `machine` again.
void keep_devices(SystemReader& system, const Snapshot& machine);

// The names of this host and its people.
Strings personal_names(const Environment& environment);

// The reader's copy as a machine file for the simulator, with UUIDs and `names` taken out.
std::string write_recording(const SystemReader& system, const Snapshot& machine, const Strings& names);

} // namespace gpurun
