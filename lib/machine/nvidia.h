#pragma once

#include "model/gpu.h"

namespace gpurun {

// Sets the UUID, minor and name of NVIDIA cards. Older drivers wake a card to say these, so they
// come from what remember_nvidia_identities() stored in `runtime_directory`, where it has.
void identify_nvidia_gpus(Snapshot& machine, const std::string& runtime_directory = "");
void remember_nvidia_identities(const Snapshot& machine, const std::string& runtime_directory);

// Whether a program could use the card now, without modules being loaded or nodes made.
bool nvidia_is_ready(const Snapshot& machine, bool for_compute);

} // namespace gpurun
