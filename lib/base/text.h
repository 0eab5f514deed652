#pragma once

#include <charconv>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace gpurun {

using Strings = std::vector<std::string>;

std::string_view trim(std::string_view text);
std::string_view without_bom(std::string_view text);
std::string lowercase(std::string_view text);
bool matches_glob(const std::string& pattern, const std::string& text, int fnmatch_flags = 0);

// Splits at any of `separators`, leaving out empty pieces. The pieces point into `text`.
std::vector<std::string_view> split(std::string_view text, std::string_view separators);
std::string join(std::span<const std::string> pieces, std::string_view separator);

// The trimmed rest of the first line that starts with "KEY:", as many files under /proc have them.
std::string_view field_of(std::string_view text, std::string_view key);

// Escapes control characters, so that foreign text stays one harmless line on a terminal or in a log.
std::string printable(std::string_view text);

// Quotes words so that a POSIX shell reads them back unchanged.
std::string shell_quote(std::string_view word);
std::string shell_join(std::span<const std::string> words);

// The whole of `text` must be the number. Base 16 allows a leading "0x".
template <typename Integer>
std::optional<Integer> parse_integer(std::string_view text, int base = 10) {
    if (base == 16 && text.starts_with("0x"))
        text.remove_prefix(2);
    Integer value{};
    const char* end = text.data() + text.size();
    const auto parsed = std::from_chars(text.data(), end, value, base);
    if (parsed.ec != std::errc{} || parsed.ptr != end)
        return std::nullopt;
    return value;
}

} // namespace gpurun
