#pragma once

#include "toml/toml.h"

namespace gpurun {

inline constexpr int config_format_version = 1;
inline constexpr size_t config_size_limit = size_t{1} << 20;

// A TOML file that people edit. Section names and keys are in lower case, with "_" for "-".
struct ConfigFile {
    std::string path;
    std::vector<TomlSection> sections; // The named ones.
    Strings warnings;

    void warn(unsigned line, std::string_view cause);
};

// A syntax error costs only the section that it is in.
ConfigFile parse_config_file(const std::string& path, std::string_view text);
// A missing file is an empty one.
Result<std::string> read_config_text(const std::string& path);
ConfigFile read_config_file(const std::string& path);

// The position of `value` among `choices`, whatever its letter case and surrounding blanks.
Result<size_t> find_choice(const Json& value, std::span<const std::string_view> choices);

template <typename Enum>
Result<Enum> parse_choice(const Json& value, std::span<const std::string_view> choices) {
    const auto position = find_choice(value, choices);
    if (!position)
        return fail(position.error());
    return static_cast<Enum>(*position);
}

Result<bool> parse_boolean(const Json& value);

// Leaves `destination` as it was when parsing failed.
template <typename Destination, typename Value>
Result<> store(Destination& destination, const Result<Value>& parsed) {
    if (!parsed)
        return fail(parsed.error());
    destination = *parsed;
    return {};
}

} // namespace gpurun
