#pragma once

#include "elf/elf_file.h"
#include "view/view.h"

namespace gpurun {

// An executable or library, as ld.so would have it in memory.
struct LoadedObject {
    std::string path;
    const LoadedObject* requester = nullptr; // Null for the program.
    Linkage linkage;
    bool from_system = false; // Found through ld.so.cache or a default directory, or where those lead.
};

// ld.so's search for one library, in the order of ld.so(8).
class LibrarySearch {
public:
    struct Found {
        std::string path;
        ElfFile file;
        bool from_system = false;
    };

    LibrarySearch(View& view, const ElfFile& program, Strings library_path);

    // Files of another architecture are passed over. The error is ENOENT, or says why a file was useless.
    Result<Found> find(const std::string& name, const LoadedObject& requester);

    // The directories of an object's own RPATH or RUNPATH.
    Strings own_directories(const LoadedObject& object);
    // Where this architecture's C library is, then /lib and /usr/lib.
    const Strings& default_directories();
    bool is_default_directory(const std::string& directory);

private:
    Strings directories_before_cache(const LoadedObject& requester);
    std::optional<Found> find_in_system(const std::string& name, bool no_defaults);
    std::string expand(std::string_view path, const LoadedObject& object);
    Strings paths_in(const std::string& directory, const std::string& name);
    Strings paths_in_cache(const std::string& name);
    std::optional<Found> first_usable(const Strings& paths);

    View& view_;
    Architecture architecture_;
    std::string interpreter_;
    Strings library_path_;
    Strings hardware_levels_;
    std::optional<std::string> cache_;
    Strings default_directories_;
    std::map<std::string, Strings> subdirectories_;
    std::optional<Error> damage_;
};

Result<ElfFile> open_elf(View& view, const std::string& path);

} // namespace gpurun
