#include "base/owners.h"
#include "shell/utilities.h"

#include <regex.h>

#include <array>

namespace gpurun {
namespace {

using Arguments = std::span<const std::string>;
using Groups = std::array<regmatch_t, 10>;

// Only expressions whose cost is tame: counted repeats and back references can take forever.
class TameRegex {
public:
    TameRegex(const std::string& pattern, bool extended) {
        constexpr size_t longest = 200;
        constexpr int most_repeats = 8;
        const auto repeats =
            std::ranges::count_if(pattern, [](char c) { return c == '*' || c == '+' || c == '?'; });
        bool tame = pattern.size() <= longest && repeats <= most_repeats && !pattern.contains('{');
        for (char digit = '1'; digit <= '9'; ++digit)
            tame &= !pattern.contains(std::string{'\\', digit});
        if (tame && regcomp(&storage_, pattern.c_str(), extended ? REG_EXTENDED : 0) == 0)
            compiled_.reset(&storage_);
    }
    TameRegex(const TameRegex&) = delete;

    explicit operator bool() const { return bool(compiled_); }
    bool search(const char* text, Groups& groups, int flags = 0) const {
        return regexec(compiled_.get(), text, groups.size(), groups.data(), flags) == 0;
    }

private:
    regex_t storage_{};
    Handle<regex_t, regfree> compiled_;
};

std::string group_text(const char* text, const regmatch_t& group) {
    return group.rm_so < 0 ? "" : std::string(text + group.rm_so, text + group.rm_eo);
}

std::string replacement_text(std::string_view replacement, const char* text, const Groups& groups) {
    std::string result;
    for (size_t i = 0; i < replacement.size(); ++i) {
        const bool escaped = replacement[i] == '\\' && i + 1 < replacement.size();
        const char c = replacement[i += size_t(escaped)];
        if (escaped ? c >= '0' && c <= '9' : c == '&')
            result += group_text(text, groups.at(escaped ? c - '0' : 0));
        else
            result += c;
    }
    return result;
}

constexpr size_t longest_input = 2048;

// One s command, on one line.
std::string substitute(const std::string& line, std::string_view script, bool extended) {
    if (script.size() < 4 || script[0] != 's' || script.size() > longest_input)
        return unknown_text;
    Strings pieces(1);
    for (size_t i = 2; i < script.size(); ++i) {
        if (script[i] == '\\' && i + 1 < script.size())
            pieces.back() += script[++i] == script[1] ? script.substr(i, 1) : script.substr(i - 1, 2);
        else if (script[i] == script[1])
            pieces.emplace_back();
        else
            pieces.back() += script[i];
    }
    const TameRegex regex(pieces[0], extended);
    if (!regex || pieces.size() != 3 || !(pieces[2].empty() || pieces[2] == "g"))
        return unknown_text;
    std::string result;
    const char* rest = line.c_str();
    for (Groups groups; regex.search(rest, groups, rest == line.c_str() ? 0 : REG_NOTBOL);) {
        result.append(rest, groups[0].rm_so).append(replacement_text(pieces[1], rest, groups));
        rest += groups[0].rm_eo;
        if (result.size() > longest_input)
            return unknown_text;
        if (pieces[2].empty() || groups[0].rm_eo == 0)
            break;
    }
    return result + rest;
}

UtilityResult predict_sed(Arguments arguments, std::string line) {
    bool extended = false;
    for (const std::string& argument : arguments) {
        if (argument == "-E" || argument == "-r")
            extended = true;
        else if (argument != "-e" && is_known(line))
            line = substitute(line, argument, extended);
    }
    return {line + "\n", Truth::yes};
}

UtilityResult predict_grep(Arguments arguments, const Strings& lines, bool extended) {
    for (; !arguments.empty() && is_listed("-q -E -e -s --", arguments[0]); arguments = arguments.subspan(1))
        extended |= arguments[0] == "-E";
    if (arguments.size() != 1)
        return {};
    const TameRegex regex(arguments[0], extended);
    if (!regex)
        return {};
    std::string output;
    for (Groups groups; const std::string& line : lines)
        if (regex.search(line.c_str(), groups))
            output += line + "\n";
    return {output, truth(!output.empty())};
}

UtilityResult predict_expr(Arguments arguments) {
    if (arguments.size() != 3 || arguments[0].size() > longest_input)
        return {};
    const auto a = parse_integer<int>(arguments[0]);
    const auto b = parse_integer<int>(arguments[2]);
    if (a && b && is_listed("+ -", arguments[1]))
        return {std::to_string(arguments[1] == "+" ? long{*a} + *b : long{*a} - *b) + "\n", Truth::maybe};
    const TameRegex regex(arguments[2].starts_with('^') ? arguments[2] : "^" + arguments[2], false);
    if (arguments[1] != ":" || !regex)
        return {};
    const bool captures = arguments[2].contains("\\(");
    Groups groups;
    if (!regex.search(arguments[0].c_str(), groups))
        return {captures ? "\n" : "0\n", Truth::no};
    return {(captures ? group_text(arguments[0].c_str(), groups[1]) : std::to_string(groups[0].rm_eo)) + "\n",
            Truth::yes};
}

// -dC -fN, in either order and with or without the spaces.
UtilityResult predict_cut(Arguments arguments, const std::string& line) {
    const std::string options = join(arguments, "");
    const bool delimiter_first = options.starts_with("-d");
    const size_t delimiter = delimiter_first ? 0 : options.size() - 3;
    if (options.size() < 6 || options.substr(delimiter, 2) != "-d" ||
        options.substr(delimiter_first ? 3 : 0, 2) != "-f")
        return {};
    const auto field = parse_integer<size_t>(options.substr(delimiter_first ? 5 : 2, options.size() - 5));
    if (!field)
        return {};
    const char separator = options[delimiter + 2];
    size_t start = 0;
    for (size_t number = 1; number < *field && line.contains(separator); ++number)
        if (start = line.find(separator, start) + 1; start == 0)
            return {"\n", Truth::yes};
    return {line.substr(start, line.find(separator, start) - start) + "\n", Truth::yes};
}

} // namespace

UtilityResult predict_filter(std::string_view name, Arguments arguments, const std::string& input) {
    if (!std::ranges::all_of(arguments, is_known))
        return {};
    if (name == "expr")
        return predict_expr(arguments);
    if (!is_known(input) || input.size() > longest_input)
        return {};
    const auto pieces = split(input, "\n");
    Strings lines(pieces.begin(), pieces.end());
    const std::string options = join(arguments, "");
    if (name == "grep" || name == "egrep")
        return predict_grep(arguments, lines, name == "egrep");
    if (name == "tr" && is_listed("[:upper:][:lower:] A-Za-z [A-Z][a-z]", options))
        return {lowercase(input), Truth::yes};
    if (name == "sort" && options.empty()) {
        std::ranges::sort(lines);
        return {join(lines, "\n") + "\n", Truth::yes};
    }
    if (lines.empty())
        lines.emplace_back();
    if ((name == "head" || name == "tail") && is_listed("-1 -n1", options))
        return {(name == "head" ? lines.front() : lines.back()) + "\n", Truth::yes};
    if (name == "sed" && lines.size() == 1)
        return predict_sed(arguments, lines[0]);
    return name == "cut" && lines.size() == 1 ? predict_cut(arguments, lines[0]) : UtilityResult{};
}

} // namespace gpurun
