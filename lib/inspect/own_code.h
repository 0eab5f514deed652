#pragma once

#include "elf/closure.h"
#include "inspect/code_reader.h"
#include "resolve/resolve.h"

namespace gpurun {

// Walks a program's ELF files and their libraries, short of the general-purpose ones, and reads those that
// belong to the program or use a GPU.
class OwnCode {
public:
    OwnCode(View& view, const Resolution& resolution, Matcher& matcher);
    OwnCode(const OwnCode&) = delete;

    void read_program();
    // These search directories, so they are for programs that are still in doubt.
    void read_plugins();
    void read_assets();

    Strings problems() const;

private:
    Closure::Requests visit(const LoadedObject& object, const ElfFile& file, const Closure::Request& cause);
    void read_packed(const PackedFile& packed);
    // Whether the file links a library that a signal knows.
    bool read_headers(std::string_view path, const ElfFile& file, const std::vector<ElfSection>& sections);
    bool belongs_to_program(const LoadedObject& object) const;

    View& view_;
    const Resolution& resolution_;
    Matcher& matcher_;
    CodeReader reader_;
    std::deque<Closure> closures_;
    std::set<FileIdentity> files_read_;
    Strings directories_; // Those that the wrappers and the code name.
    std::set<std::string> plugins_;
    Strings problems_;
};

} // namespace gpurun
