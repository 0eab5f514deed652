#pragma once

#include "base/json.h"
#include "base/text.h"

// Keeps toml++, which is slow to compile, to one source file. Errors read "FILE:LINE: cause".
namespace gpurun {

Result<Json> parse_toml(std::string_view text, std::string_view file_name);

// Lines and columns count from 1, and columns in code points.
struct TomlPosition {
    unsigned line = 0;
    unsigned column = 0;
};

struct TomlSpan {
    TomlPosition begin;
    TomlPosition end;
};

struct TomlEntry {
    std::string key;
    Json value;
    unsigned line = 0;
    unsigned last_line = 0;
    std::vector<TomlSpan> elements; // Where each element of an array stands, or any other value itself.
};

// A [table], one [[table]] of an array, or, without a name, the keys above the first of those.
struct TomlSection {
    std::string name;
    unsigned line = 0;
    std::vector<TomlEntry> entries;
};

// The sections and their entries in the file's order. `text` starts at `first_line` of the file.
Result<std::vector<TomlSection>> parse_toml_sections(std::string_view text, std::string_view file_name,
                                                     unsigned first_line = 1);

// `text` as a TOML string, with its quotes.
std::string toml_quote(std::string_view text);

} // namespace gpurun
