#include "toml/toml.h"

#define TOML_ENABLE_FORMATTERS 0
#include <toml++/toml.h>

#include <algorithm>

namespace gpurun {
namespace {

Result<toml::table> parse_table(std::string_view text, std::string_view file_name, unsigned line_offset) {
    try {
        return toml::parse(text);
    } catch (const toml::parse_error& error) {
        return fail("{}:{}: {}", file_name, error.source().begin.line + line_offset, error.description());
    }
}

// Dates and times, which nothing here uses, become null.
Json json_of(const toml::node& node) {
    Json converted;
    if (const toml::table* table = node.as_table()) {
        converted = Json::object();
        for (const auto& [key, value] : *table)
            converted[std::string(key.str())] = json_of(value);
    } else if (const toml::array* array = node.as_array()) {
        converted = Json::array();
        for (const toml::node& element : *array)
            converted.push_back(json_of(element));
    } else {
        node.visit([&](const auto& value) {
            if constexpr (toml::is_string<decltype(value)> || toml::is_number<decltype(value)> ||
                          toml::is_boolean<decltype(value)>)
                converted = value.get();
        });
    }
    return converted;
}

TomlSpan span_of(const toml::node& value, unsigned line_offset) {
    const toml::source_region& source = value.source();
    return {{source.begin.line + line_offset, source.begin.column},
            {source.end.line + line_offset, source.end.column}};
}

TomlEntry entry_of(const toml::key& key, const toml::node& value, unsigned line_offset) {
    TomlEntry entry{std::string(key.str()), json_of(value), key.source().begin.line + line_offset,
                    span_of(value, line_offset).end.line};
    if (const toml::array* array = value.as_array())
        for (const toml::node& element : *array)
            entry.elements.push_back(span_of(element, line_offset));
    else
        entry.elements.push_back(span_of(value, line_offset));
    return entry;
}

TomlSection section_of(const toml::key& name, const toml::table& table, unsigned line_offset) {
    TomlSection section{std::string(name.str()), table.source().begin.line + line_offset};
    for (const auto& [key, value] : table)
        section.entries.push_back(entry_of(key, value, line_offset));
    return section;
}

} // namespace

Result<Json> parse_toml(std::string_view text, std::string_view file_name) {
    const auto table = parse_table(text, file_name, 0);
    if (!table)
        return fail(table.error());
    return Result<Json>(std::in_place, json_of(*table));
}

Result<std::vector<TomlSection>> parse_toml_sections(std::string_view text, std::string_view file_name,
                                                     unsigned first_line) {
    const unsigned line_offset = first_line - 1;
    const auto root = parse_table(text, file_name, line_offset);
    if (!root)
        return fail(root.error());
    std::vector<TomlSection> sections(1);
    for (const auto& [key, value] : *root) {
        if (value.is_table())
            sections.push_back(section_of(key, *value.as_table(), line_offset));
        else if (value.is_array_of_tables())
            for (const toml::node& element : *value.as_array())
                sections.push_back(section_of(key, *element.as_table(), line_offset));
        else
            sections.front().entries.push_back(entry_of(key, value, line_offset));
    }
    std::ranges::stable_sort(sections, {}, &TomlSection::line);
    for (TomlSection& section : sections)
        std::ranges::sort(section.entries, {}, &TomlEntry::line);
    return sections;
}

std::string toml_quote(std::string_view text) {
    std::string quoted = "\"";
    for (const char c : text) {
        if (c == '"' || c == '\\')
            quoted += {'\\', c};
        else if (static_cast<unsigned char>(c) < ' ' || c == '\x7f')
            quoted += formatted("\\u{:04x}", static_cast<int>(c));
        else
            quoted += c;
    }
    return quoted + '"';
}

} // namespace gpurun
