#pragma once

#include "policy/offload.h"

namespace gpurun {

struct Steering {
    bool requested = false; // By a flag, which overrides what the environment already says.
    bool mask_idle_cards = false;
    // glvnd's manifests in search order. Leave it empty for a sandbox, where host paths mean nothing.
    Strings egl_vendors;
};

// Removes what would keep a program from `gpu`'s drivers, such as a session-wide mask.
void clear_obstacles(const Gpu& gpu, bool requested, Environment& environment);

void steer_graphics(const Snapshot& machine, const Gpu& gpu, const Steering& steering,
                    Environment& environment);

} // namespace gpurun
