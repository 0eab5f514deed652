#pragma once

#include "desktop_entry/desktop_entry.h"
#include "model/evidence.h"
#include "signals/catalogue.h"
#include "view/view.h"

namespace gpurun {

// A file out of an AppImage, unpacked into memory.
struct PackedFile {
    std::string name;
    UniqueFd content;
};

// Something for the signals' patterns to match, such as the name of an imported Python module.
struct Fact {
    Source source;
    std::string text;
    std::string shown; // Stands for the text in an explanation, unless empty.
};

// What a command really runs. Paths are absolute, and mean what they mean to the View.
struct Resolution {
    Evidence evidence;
    std::vector<Fact> facts;
    // The ELF files that are the program's own code: the executable first, then native modules and other
    // programs that its wrapper starts. A Python, Java or Wine runtime is not among them, so there may be
    // none.
    Strings elf_files;
    // For an AppImage, whose files the View cannot reach: its own code, and every path in the image.
    std::vector<PackedFile> packed_elf_files;
    Strings packed_paths;
    // LD_LIBRARY_PATH as the wrappers leave it.
    Strings library_path;
    // Directories that wrappers enter or name in variables, where a program may keep its plugins.
    Strings directories;
    // Of the innermost program, starting with its name.
    Strings argv;
    // Of the entries that start the program, the one that describes it best.
    std::optional<DesktopEntry> desktop_entry;
};

// Follows view.argv() through wrappers, interpreters and containers, running none of them.
// Fails only with ENOENT, if there is no such command, and EACCES, if it lacks the permission to be executed.
// Whatever else cannot be read or followed is among the evidence's problems.
Result<Resolution> resolve(View& view);

} // namespace gpurun
