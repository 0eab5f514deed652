#pragma once

#include "elf/elf_file.h"
#include "inspect/text_scanner.h"
#include "signals/matcher.h"

#include <set>

namespace gpurun {

// Offers what the symbols and constants of a program's own files show to a Matcher.
class CodeReader {
public:
    // What a file names that may be more of the program.
    struct Leads {
        std::set<std::string> libraries;   // For dlopen.
        std::set<std::string> directories; // Absolute, below a lib or share directory.
    };

    explicit CodeReader(Matcher& matcher);
    Leads read(const ElfFile& file, const std::vector<ElfSection>& sections);
    // Offers the terms in a shader that is kept in a file.
    void read_text(std::string_view text);

private:
    enum class Use { call, text, library, directory };
    struct Needle {
        Use use;
        std::string_view text;
    };
    using Calls = std::set<std::string, std::less<>>;

    void read_symbols(const ElfFile& file);
    void read_constants(const ElfFile& file, FileRange range, Calls& named, Leads& leads);
    void offer_calls(const Calls& calls);

    Matcher& matcher_;
    TextScanner scanner_;
    std::vector<Needle> needles_;
    std::string buffer_;
    uint64_t budget_;
};

} // namespace gpurun
