#pragma once

#include "client/launcher/core/options.h"
#include "model/command.h"
#include "model/decision.h"

namespace gpurun {

// A launch without a reservation, on its way to exec.
struct Launch {
    Command command;
    Snapshot machine;
    Decision decision;
    const Gpu* gpu = nullptr; // In `machine`; null when there is none to name.

    bool requested() const { return decision.basis == Basis::flag; }
    bool on_discrete_card() const {
        return gpu != nullptr && gpu->kind == GpuKind::discrete && decision.verdict == Verdict::discrete &&
               !decision.host;
    }
};

// For --dry-run: the command as a shell would take it, with what differs from this process's environment.
void print_command(const Command& command);

} // namespace gpurun
