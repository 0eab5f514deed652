#pragma once

#include "base/owners.h"
#include "base/result.h"
#include "base/text.h"

#include <gelf.h>

#include <functional>

namespace gpurun {

// Objects load into one process only if these are equal.
struct Architecture {
    unsigned char word_size = 0;
    unsigned char byte_order = 0;
    uint16_t machine = 0;

    bool operator==(const Architecture&) const = default;
};

// What the dynamic section tells ld.so.
struct Linkage {
    std::string soname;
    Strings needed;
    std::optional<std::string> rpath; // Dropped when there is a runpath, as ld.so does.
    std::optional<std::string> runpath;
    bool no_default_libraries = false;
};

using FileIdentity = std::pair<dev_t, ino_t>;

struct FileRange {
    uint64_t offset = 0;
    uint64_t size = 0;
};

struct ElfSection {
    std::string name;
    FileRange range;
};

// An ELF file of any architecture. All that loading needs is found through the program headers, so section
// headers may be missing. Every table is read up to a fixed size, and nothing is mapped.
class ElfFile {
public:
    static Result<ElfFile> open(UniqueFd fd);

    FileIdentity identity() const { return identity_; }
    Architecture architecture() const { return architecture_; }
    const Linkage& linkage() const { return linkage_; }
    std::string interpreter() const;
    std::vector<ElfSection> sections() const;
    // The libraries that FDO dlopen notes require or recommend.
    Strings dlopen_notes() const;
    // Where string constants are: .rodata or, without `sections`, the segments that cannot be written.
    std::vector<FileRange> constants(const std::vector<ElfSection>& sections) const;

    // Visits the dynamic symbols. The name lives only during the call.
    void for_each_symbol(const std::function<void(std::string_view name, bool defined)>& visit) const;

    // As much of `buffer` as the file fills from `offset`.
    std::string_view read(uint64_t offset, std::span<char> buffer) const;

private:
    ElfFile() = default;
    Result<> read_segments();
    Result<> read_dynamic(const GElf_Phdr& segment);
    Elf_Data* table(FileRange range, Elf_Type type, uint64_t limit) const;
    FileRange rest_of_segment(uint64_t address) const;
    std::string string_at(FileRange strings, uint64_t index, uint64_t limit) const;

    UniqueFd fd_;
    Handle<Elf, elf_end> elf_;
    FileIdentity identity_;
    uint64_t file_size_ = 0;
    Architecture architecture_;
    std::vector<GElf_Phdr> segments_;
    Linkage linkage_;
    FileRange strings_;
    FileRange symbols_;
};

} // namespace gpurun
