#pragma once

#include "desktop_entry/desktop_entry.h"
#include "model/evidence.h"
#include "view/view.h"

namespace gpurun {

// What a command really runs. Paths are absolute, and mean what they mean to the View.
struct Resolution {
    Evidence evidence;
    // The ELF files that are the program's own code: the executable first, then native modules and other
    // programs that its wrapper starts. A Python, Java or Wine runtime is not among them, so there may be
    // none.
    Strings elf_files;
    // LD_LIBRARY_PATH and LD_PRELOAD as the wrappers leave them.
    Strings library_path;
    Strings preloads;
    // Directories that wrappers enter or name in variables, where a program may keep its plugins.
    Strings directories;
    // Of the innermost program, starting with its name.
    Strings argv;
    // Of the entries that start the program, the one that describes it best.
    std::optional<DesktopEntry> desktop_entry;
};

// Follows view.argv() through wrappers, interpreters and containers, running none of them.
// Fails only where exec would: with ENOENT if there is no such command, EACCES if it cannot be executed.
Result<Resolution> resolve(View& view);

} // namespace gpurun
