#include "elf/elf_file.h"

#include "base/json.h"
#include "elf/c_string.h"

#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <climits>

namespace gpurun {
namespace {

constexpr size_t segment_limit = 256;
constexpr size_t section_limit = 1024;
constexpr size_t needed_limit = 1024;
constexpr uint64_t small_table_limit = 64 << 10;
constexpr uint64_t symbol_table_limit = 8 << 20;

// libelf allocates for every section at once, and the extended count allows millions.
template <typename Header>
bool counts_sections_extended(std::string_view start) {
    Header header{};
    start.copy(reinterpret_cast<char*>(&header), sizeof header);
    return header.e_shnum == 0 && header.e_shoff != 0;
}

std::string_view bytes_of(const Elf_Data* data) {
    return data && data->d_buf ? std::string_view(static_cast<const char*>(data->d_buf), data->d_size) : "";
}

bool points_at_table(int64_t tag) {
    constexpr int64_t tags[] = {DT_STRTAB, DT_HASH, DT_GNU_HASH, DT_VERSYM, DT_VERNEED,
                                DT_VERDEF, DT_RELA, DT_REL,      DT_JMPREL};
    return std::ranges::contains(tags, tag);
}

void add_noted_libraries(std::string_view note, Strings& names) {
    const auto entries = parse_json(c_string_at(note, 0));
    if (!entries || !entries->is_array())
        return;
    for (const Json& entry : *entries) {
        if (!entry.contains("soname") || (entry.contains("priority") && entry["priority"] == "suggested"))
            continue;
        for (const Json& name : entry["soname"])
            if (name.is_string())
                names.push_back(name.get<std::string>());
    }
}

} // namespace

Result<ElfFile> ElfFile::open(UniqueFd fd) {
    ElfFile file;
    file.fd_ = std::move(fd);
    struct stat status{};
    if (fstat(file.fd_.get(), &status) != 0)
        return fail_errno(errno, "it cannot be examined");
    file.identity_ = {status.st_dev, status.st_ino};
    file.file_size_ = status.st_size;

    std::array<char, sizeof(Elf64_Ehdr)> buffer{};
    const std::string_view start = file.read(0, buffer);
    if (!start.starts_with(ELFMAG))
        return fail("it is not an ELF file");
    if (buffer[EI_CLASS] == ELFCLASS32 ? counts_sections_extended<Elf32_Ehdr>(start)
                                       : counts_sections_extended<Elf64_Ehdr>(start))
        return fail("its count of sections is damaged or too large");

    elf_version(EV_CURRENT);
    file.elf_.reset(elf_begin(file.fd_.get(), ELF_C_READ, nullptr));
    GElf_Ehdr header;
    if (!gelf_getehdr(file.elf_.get(), &header))
        return fail("its ELF header is truncated or damaged");
    file.architecture_ = {header.e_ident[EI_CLASS], header.e_ident[EI_DATA], header.e_machine};
    if (const auto read = file.read_segments(); !read)
        return fail(read.error());
    return file;
}

Result<> ElfFile::read_segments() {
    size_t count = 0;
    if (elf_getphdrnum(elf_.get(), &count) != 0 || count == 0 || count > segment_limit)
        return fail("its program headers are missing or damaged");
    segments_.resize(count);
    for (size_t i = 0; i < count; ++i) {
        GElf_Phdr& segment = segments_[i];
        if (!gelf_getphdr(elf_.get(), static_cast<int>(i), &segment))
            return fail("its program headers are truncated or damaged");
        const bool inside =
            segment.p_offset <= file_size_ && segment.p_filesz <= file_size_ - segment.p_offset;
        if (segment.p_type == PT_LOAD && segment.p_filesz != 0 && !inside)
            return fail("it is truncated");
    }
    const auto dynamic = std::ranges::find(segments_, GElf_Word{PT_DYNAMIC}, &GElf_Phdr::p_type);
    return dynamic == segments_.end() ? Result<>() : read_dynamic(*dynamic);
}

Result<> ElfFile::read_dynamic(const GElf_Phdr& segment) {
    Elf_Data* data = table({segment.p_offset, segment.p_filesz}, ELF_T_DYN, small_table_limit);
    if (!data)
        return fail("its dynamic section is damaged");
    std::vector<GElf_Dyn> entries;
    for (GElf_Dyn entry;
         gelf_getdyn(data, static_cast<int>(entries.size()), &entry) && entry.d_tag != DT_NULL;)
        entries.push_back(entry);
    const auto value_of = [&](int64_t tag) {
        const auto found = std::ranges::find(entries, tag, &GElf_Dyn::d_tag);
        return found == entries.end() ? std::nullopt : std::optional(found->d_un.d_val);
    };

    strings_ = rest_of_segment(value_of(DT_STRTAB).value_or(UINT64_MAX));
    strings_.size = std::min(strings_.size, value_of(DT_STRSZ).value_or(0));
    // No entry gives the size of the symbol table, but linkers put another table right behind it.
    const uint64_t symbols = value_of(DT_SYMTAB).value_or(UINT64_MAX);
    symbols_ = rest_of_segment(symbols);
    for (const GElf_Dyn& entry : entries) {
        if (points_at_table(entry.d_tag) && entry.d_un.d_ptr > symbols)
            symbols_.size = std::min(symbols_.size, entry.d_un.d_ptr - symbols);
        if (entry.d_tag == DT_NEEDED && linkage_.needed.size() < needed_limit)
            linkage_.needed.push_back(string_at(strings_, entry.d_un.d_val, PATH_MAX));
    }
    if (std::ranges::any_of(linkage_.needed, &std::string::empty))
        return fail("the names of its libraries are damaged");

    if (const auto soname = value_of(DT_SONAME))
        linkage_.soname = string_at(strings_, *soname, PATH_MAX);
    if (const auto runpath = value_of(DT_RUNPATH))
        linkage_.runpath = string_at(strings_, *runpath, small_table_limit);
    else if (const auto rpath = value_of(DT_RPATH))
        linkage_.rpath = string_at(strings_, *rpath, small_table_limit);
    linkage_.no_default_libraries = (value_of(DT_FLAGS_1).value_or(0) & DF_1_NODEFLIB) != 0;
    return {};
}

// In this machine's byte order; null if the range is not in the file.
Elf_Data* ElfFile::table(FileRange range, Elf_Type type, uint64_t limit) const {
    if (range.size == 0 || range.offset > file_size_)
        return nullptr;
    return elf_getdata_rawchunk(elf_.get(), static_cast<int64_t>(range.offset), std::min(range.size, limit),
                                type);
}

FileRange ElfFile::rest_of_segment(uint64_t address) const {
    for (const GElf_Phdr& segment : segments_) {
        const uint64_t skipped = address - segment.p_vaddr;
        if (segment.p_type == PT_LOAD && address >= segment.p_vaddr && skipped < segment.p_filesz)
            return {segment.p_offset + skipped, segment.p_filesz - skipped};
    }
    return {};
}

std::string ElfFile::string_at(FileRange strings, uint64_t index, uint64_t limit) const {
    if (index >= strings.size)
        return "";
    std::string buffer(std::min(strings.size - index, limit), '\0');
    return std::string(c_string_at(read(strings.offset + index, buffer), 0));
}

std::string_view ElfFile::read(uint64_t offset, std::span<char> buffer) const {
    const ssize_t count = pread(fd_.get(), buffer.data(), buffer.size(), static_cast<off_t>(offset));
    return {buffer.data(), count > 0 ? static_cast<size_t>(count) : 0};
}

std::string ElfFile::interpreter() const {
    const auto found = std::ranges::find(segments_, GElf_Word{PT_INTERP}, &GElf_Phdr::p_type);
    return found == segments_.end() ? "" : string_at({found->p_offset, found->p_filesz}, 0, PATH_MAX);
}

std::vector<ElfSection> ElfFile::sections() const {
    size_t names_index = 0;
    GElf_Shdr header;
    if (elf_getshdrstrndx(elf_.get(), &names_index) != 0 ||
        !gelf_getshdr(elf_getscn(elf_.get(), names_index), &header))
        return {};
    const auto names = bytes_of(table({header.sh_offset, header.sh_size}, ELF_T_BYTE, small_table_limit));

    std::vector<ElfSection> sections;
    for (size_t i = 1; i < section_limit && gelf_getshdr(elf_getscn(elf_.get(), i), &header); ++i)
        sections.push_back({std::string(c_string_at(names, header.sh_name).substr(0, NAME_MAX)),
                            {header.sh_offset, header.sh_size}});
    return sections;
}

Strings ElfFile::dlopen_notes() const {
    constexpr GElf_Word dlopen_metadata = 0x407c0c0a;
    Strings names;
    uint64_t budget = small_table_limit;
    for (const GElf_Phdr& segment : segments_) {
        if (segment.p_type != PT_NOTE || segment.p_filesz > budget)
            continue;
        budget -= segment.p_filesz;
        Elf_Data* data = table({segment.p_offset, segment.p_filesz},
                               segment.p_align == 8 ? ELF_T_NHDR8 : ELF_T_NHDR, small_table_limit);
        GElf_Nhdr note;
        size_t owner = 0;
        size_t content = 0;
        for (size_t next = 0; data && (next = gelf_getnote(data, next, &note, &owner, &content)) != 0;)
            if (note.n_type == dlopen_metadata && c_string_at(bytes_of(data), owner) == "FDO")
                add_noted_libraries(bytes_of(data).substr(content, note.n_descsz), names);
    }
    return names;
}

std::vector<FileRange> ElfFile::constants(const std::vector<ElfSection>& sections) const {
    if (const auto found = std::ranges::find(sections, ".rodata", &ElfSection::name); found != sections.end())
        return {found->range};
    // Older linkers put constants into the code segment.
    std::vector<FileRange> ranges;
    for (const GElf_Word flags : {PF_R, PF_R | PF_X})
        for (const GElf_Phdr& segment : segments_)
            if (segment.p_type == PT_LOAD && segment.p_flags == flags)
                ranges.push_back({segment.p_offset, segment.p_filesz});
    return ranges;
}

void ElfFile::for_each_symbol(const std::function<void(std::string_view, bool)>& visit) const {
    const std::string_view names = bytes_of(table(strings_, ELF_T_BYTE, symbol_table_limit));
    Elf_Data* symbols = table(symbols_, ELF_T_SYM, symbol_table_limit);
    GElf_Sym symbol;
    for (int i = 1; symbols && gelf_getsym(symbols, i, &symbol); ++i)
        if (symbol.st_name < names.size())
            visit(c_string_at(names.substr(symbol.st_name, NAME_MAX), 0), symbol.st_shndx != SHN_UNDEF);
}

} // namespace gpurun
