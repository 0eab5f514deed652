#include "desktop_entry/exec.h"

namespace gpurun {
namespace {

constexpr std::string_view escaped_in_quotes = "\"`$\\";

} // namespace

Result<Strings> split_exec(std::string_view exec) {
    Strings words;
    bool in_word = false;
    char quote = 0;
    for (size_t i = 0; i < exec.size(); ++i) {
        const char c = exec[i];
        if (quote == 0 && (c == ' ' || c == '\t' || c == '\n')) {
            in_word = false;
            continue;
        }
        if (!in_word)
            words.emplace_back();
        in_word = true;
        const bool escapes =
            c == '\\' && i + 1 < exec.size() &&
            (quote == 0 || (quote == '"' && escaped_in_quotes.contains(exec.substr(i + 1, 1))));
        if (escapes)
            words.back() += exec[++i];
        else if (quote == 0 && (c == '"' || c == '\''))
            quote = c;
        else if (c == quote)
            quote = 0;
        else
            words.back() += c;
    }
    if (quote != 0)
        return fail("the Exec key has a {} that is never closed", quote);
    if (words.empty())
        return fail("the Exec key is missing or empty");
    return words;
}

Strings without_field_codes(const Strings& words) {
    Strings argv;
    for (const std::string& word : words) {
        std::string plain;
        for (size_t i = 0; i < word.size(); ++i)
            if (word[i] != '%' || i + 1 == word.size() || word[++i] == '%')
                plain += word[i];
        if (!plain.empty() || word.empty())
            argv.push_back(std::move(plain));
    }
    return argv;
}

std::string quote_exec_argument(std::string_view argument) {
    std::string escaped;
    for (const char c : argument) {
        if (c == '%')
            escaped += '%';
        else if (escaped_in_quotes.find(c) != std::string_view::npos)
            escaped += '\\';
        escaped += c;
    }
    const bool reserved = argument.find_first_of(" \t\r\n\"'\\><~|&;$*?#()`") != std::string_view::npos;
    return reserved || argument.empty() ? '"' + escaped + '"' : escaped;
}

} // namespace gpurun
