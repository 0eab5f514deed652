#include "settings/config_file.h"

#include "base/files.h"
#include "base/format.h"

#include <algorithm>

namespace gpurun {
namespace {

struct Piece {
    std::string_view text;
    unsigned first_line = 1;
};

std::vector<Piece> split_at_headers(std::string_view text) {
    std::vector<Piece> pieces{{text}};
    for (unsigned number = 1; !text.empty(); ++number) {
        const std::string_view line = text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
        if (trim(line).starts_with('[') || trim(line).ends_with("]]")) {
            pieces.back().text.remove_suffix(text.size());
            pieces.push_back({text, number});
        }
        text.remove_prefix(line.size());
    }
    return pieces;
}

// Gives one warning, however much is broken: the first error often causes the others.
std::vector<TomlSection> salvage_sections(ConfigFile& file, std::string_view text, const Error& error) {
    std::vector<TomlSection> sections;
    Strings errors;
    for (const Piece& piece : split_at_headers(text)) {
        if (auto parsed = parse_toml_sections(piece.text, file.path, piece.first_line))
            std::ranges::move(*parsed, std::back_inserter(sections));
        else
            errors.push_back(parsed.error().message);
    }
    std::string warning = errors.empty() ? error.message : errors.front();
    if (errors.size() > 1)
        warning += formatted(" (and errors in {} more of the file's sections)", errors.size() - 1);
    file.warnings.push_back(std::move(warning));
    return sections;
}

std::string normal_key(std::string_view key) {
    std::string normal = lowercase(trim(key));
    std::ranges::replace(normal, '-', '_');
    return normal;
}

// Whether this release can read the rest of the file.
bool check_preamble(ConfigFile& file, const TomlSection& preamble) {
    const auto& entries = preamble.entries;
    const auto version = std::ranges::find(entries, "version", &TomlEntry::key);
    if (version != entries.end() && version->value != config_format_version &&
        version->value != std::to_string(config_format_version)) {
        file.warn(version->line, formatted("this gpurun reads format version {}, not {}; ignoring the file",
                                           config_format_version, dump_json(version->value)));
        return false;
    }
    const auto stray =
        std::ranges::find_if(entries, [](const TomlEntry& entry) { return entry.key != "version"; });
    if (stray != entries.end())
        file.warn(stray->line,
                  formatted("unknown key \"{}\"; is a [section] header missing above it?", stray->key));
    return true;
}

} // namespace

void ConfigFile::warn(unsigned line, std::string_view cause) {
    constexpr size_t most_warnings = 10;
    if (warnings.size() < most_warnings)
        warnings.push_back(formatted("{}:{}: {}", path, line, cause));
}

ConfigFile parse_config_file(const std::string& path, std::string_view text) {
    ConfigFile file{path};
    if (text.contains('\0')) {
        file.warn(1, "not UTF-8 text; save the file as UTF-8");
        return file;
    }
    text = without_bom(text);
    auto parsed = parse_toml_sections(text, path);
    for (TomlSection& section : parsed ? std::move(*parsed) : salvage_sections(file, text, parsed.error())) {
        section.name = normal_key(section.name);
        for (TomlEntry& entry : section.entries)
            entry.key = normal_key(entry.key);
        if (!section.name.empty())
            file.sections.push_back(std::move(section));
        else if (!check_preamble(file, section))
            break;
    }
    return file;
}

Result<std::string> read_config_text(const std::string& path) {
    auto text = read_file(path, config_size_limit);
    // A link to /dev/null is the usual way to switch a file off.
    if (!text &&
        (text.error().code == ENOENT || text.error().code == ENOTDIR || real_path(path) == "/dev/null"))
        return std::string();
    return text;
}

ConfigFile read_config_file(const std::string& path) {
    const auto text = read_config_text(path);
    return text ? parse_config_file(path, *text)
                : ConfigFile{.path = path, .warnings = {text.error().message}};
}

Result<size_t> find_choice(const Json& value, std::span<const std::string_view> choices) {
    const std::string word = value.is_string() ? lowercase(trim(value.get<std::string>())) : dump_json(value);
    if (const auto found = std::ranges::find(choices, word); found != choices.end())
        return static_cast<size_t>(found - choices.begin());
    return fail("{} is not {} or {}", dump_json(value),
                join_formatted(choices.first(choices.size() - 1), ", "), choices.back());
}

Result<bool> parse_boolean(const Json& value) {
    return parse_choice<bool>(value, std::array<std::string_view, 2>{"false", "true"});
}

} // namespace gpurun
