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
    // Costs a file for each plugin, so it is for programs that are still in doubt.
    void read_plugins();

    Strings problems() const;

private:
    Closure::Requests visit(const LoadedObject& object, const ElfFile& file, const Closure::Request& cause);
    bool belongs_to_program(const LoadedObject& object) const;

    View& view_;
    const Resolution& resolution_;
    Matcher& matcher_;
    CodeReader reader_;
    std::deque<Closure> closures_;
    std::set<FileIdentity> files_read_;
    Strings plugin_directories_;
    std::set<std::string> plugins_;
};

} // namespace gpurun
