#pragma once

#include "base/text.h"

namespace gpurun {

// What rules and history can call a program.
struct Identity {
    // Every file on the way to the real program, outermost first: wrappers, links and their targets, scripts.
    // Interpreters and pass-through tools such as env are here only when nothing was found behind them.
    Strings paths;
    // The innermost of those: the ELF, PE, Python script or jar that does the work.
    std::string program;
    // The ELF that the kernel ends up running, as /proc/PID/exe will show it; empty if unknown.
    std::string executable;
    // `executable` is an interpreter or runtime, so what it does says nothing about its next use.
    bool interpreted = false;
    // Without ".desktop". Several entries can start one program.
    Strings desktop_ids;
    Strings desktop_categories; // Of the entry that describes it best.
    std::string flatpak_id;
    std::string steam_id;
};

// One signal of data/signals/, seen in the program.
struct Sighting {
    std::string signal;
    std::string detail; // Where or what, such as a library's name.

    bool operator==(const Sighting&) const = default;
};

// What inspection saw, before anything is weighed.
struct Evidence {
    Identity identity;
    std::vector<Sighting> findings;
    bool desktop_entry_prefers_discrete = false;
    // Runs in a container with its own drivers (Flatpak, Snap, Steam's runtime), where host paths mean
    // nothing.
    bool sandboxed = false;
    // What could not be read or followed, each a sentence for `explain`.
    Strings problems;
};

} // namespace gpurun
