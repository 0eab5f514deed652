#include "base/text.h"

#include "base/format.h"

#include <fnmatch.h>

#include <algorithm>
#include <cctype>

namespace gpurun {

std::string_view trim(std::string_view text) {
    constexpr std::string_view blanks = " \t\r\n";
    const size_t first = text.find_first_not_of(blanks);
    if (first == std::string_view::npos)
        return {};
    return text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

std::string_view without_bom(std::string_view text) {
    constexpr std::string_view bom = "\xEF\xBB\xBF";
    return text.starts_with(bom) ? text.substr(bom.size()) : text;
}

std::string lowercase(std::string_view text) {
    std::string lower(text);
    for (char& c : lower)
        if (c >= 'A' && c <= 'Z')
            c += 'a' - 'A';
    return lower;
}

bool matches_glob(const std::string& pattern, const std::string& text, int fnmatch_flags) {
    return fnmatch(pattern.c_str(), text.c_str(), fnmatch_flags) == 0;
}

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
    std::vector<std::string_view> pieces;
    for (size_t start = text.find_first_not_of(separators); start != std::string_view::npos;) {
        const size_t end = text.find_first_of(separators, start);
        pieces.push_back(text.substr(start, end - start));
        start = text.find_first_not_of(separators, end);
    }
    return pieces;
}

std::string join(std::span<const std::string> pieces, std::string_view separator) {
    std::string joined;
    for (const std::string& piece : pieces) {
        if (&piece != pieces.data())
            joined += separator;
        joined += piece;
    }
    return joined;
}

std::string_view field_of(std::string_view text, std::string_view key) {
    for (const std::string_view line : split(text, "\n"))
        if (line.starts_with(key) && line.substr(key.size()).starts_with(':'))
            return trim(line.substr(key.size() + 1));
    return {};
}

std::string printable(std::string_view text) {
    std::string escaped;
    for (size_t i = 0; i < text.size(); ++i) {
        const auto byte = static_cast<unsigned char>(text[i]);
        const auto next = static_cast<unsigned char>(i + 1 < text.size() ? text[i + 1] : 0);
        if (byte == 0xC2 && next >= 0x80 && next <= 0x9F) { // Terminals obey the C1 controls too.
            escaped += formatted("\\u{:04x}", next);
            ++i;
        } else if (byte < 0x20 || byte == 0x7F) {
            escaped += formatted("\\x{:02x}", byte);
        } else {
            escaped += text[i];
        }
    }
    return escaped;
}

std::string shell_quote(std::string_view word) {
    const auto plain = [](unsigned char c) {
        return std::isalnum(c) != 0 || std::string_view("_-+=:,./@%").find(char(c)) != std::string_view::npos;
    };
    if (!word.empty() && std::ranges::all_of(word, plain))
        return std::string(word);
    std::string quoted = "'";
    for (const char c : word)
        quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
    return quoted + "'";
}

std::string shell_join(std::span<const std::string> words) {
    Strings quoted;
    std::ranges::transform(words, std::back_inserter(quoted), shell_quote);
    return join(quoted, " ");
}

} // namespace gpurun
