#include "shell/interpreter.h"

namespace gpurun {
namespace {

Truth compare(const std::string& left, const std::string& operation, const std::string& right,
              bool patterns) {
    if (is_listed("= == !=", operation)) {
        const Truth same = patterns                            ? match(right, left)
                           : is_known(left) && is_known(right) ? truth(left == right)
                                                               : Truth::maybe;
        return operation == "!=" ? !same : same;
    }
    if (operation == "=~" && is_known(left) && is_known(right) &&
        right.find_first_of("^$.*+?()[]{}|\\") == std::string::npos)
        return truth(left.contains(right));
    const auto a = parse_integer<long>(trim(left));
    const auto b = parse_integer<long>(trim(right));
    if (!a || !b || !is_listed("-eq -ne -lt -le -gt -ge", operation))
        return Truth::maybe;
    return truth(is_listed(*a < *b ? "-ne -lt -le" : *a > *b ? "-ne -gt -ge" : "-eq -le -ge", operation));
}

// The index of the last of `operators` that stands between two operands and outside parentheses, or 0.
size_t find_connective(std::span<const std::string> words, std::string_view operators) {
    size_t found = 0;
    int open = 0;
    for (size_t i = 0; i + 1 < words.size(); ++i) {
        open += int(words[i] == "(") - int(words[i] == ")");
        if (open == 0 && is_listed(operators, words[i]) && i > 0 && !is_listed("= != == !", words[i - 1]))
            found = i;
    }
    return found;
}

} // namespace

Truth ShellInterpreter::test(std::span<const std::string> words, bool patterns) {
    constexpr size_t most_words = 100;
    if (words.empty() || words.size() > most_words)
        return words.empty() ? Truth::no : Truth::maybe;
    if (const size_t at = find_connective(words, "-o ||"))
        return either(test(words.first(at), patterns), test(words.subspan(at + 1), patterns));
    if (const size_t at = find_connective(words, "-a &&"))
        return !either(!test(words.first(at), patterns), !test(words.subspan(at + 1), patterns));
    if (words.size() == 1)
        return test_unary("-n", words[0]);
    if (words[0] == "!")
        return !test(words.subspan(1), patterns);
    if (words[0] == "(" && words.back() == ")")
        return test(words.subspan(1, words.size() - 2), patterns);
    if (words.size() == 2)
        return test_unary(words[0], words[1]);
    return words.size() == 3 ? compare(words[0], words[1], words[2], patterns) : Truth::maybe;
}

Truth ShellInterpreter::test_unary(const std::string& operation, const std::string& operand) {
    if (operation == "-n" || operation == "-z") {
        const bool has_text = operand.find_first_not_of(unknown_mark) != std::string::npos;
        const Truth filled = has_text || operand.empty() ? truth(has_text) : Truth::maybe;
        return operation == "-n" ? filled : !filled;
    }
    if (operand.empty())
        return Truth::no;
    if (!is_known(operand) || !is_listed("-e -f -d -r -s -x -h -L", operation))
        return Truth::maybe;
    const std::string path = place().locate(operand);
    if (!is_known(path) || is_kernel_path(path))
        return Truth::maybe;
    if (operation == "-h" || operation == "-L")
        return truth(!shell_.view().link_target(path).empty());
    const auto status = shell_.view().status(path);
    if (!status)
        return mood_ == Mood::hopeful ? Truth::maybe : Truth::no;
    return truth(operation == "-f"   ? S_ISREG(status->st_mode)
                 : operation == "-d" ? S_ISDIR(status->st_mode)
                 : operation == "-x" ? (status->st_mode & 0111) != 0
                                     : operation != "-s" || status->st_size > 0);
}

void ShellInterpreter::run_test(const ShellNode& node) {
    used_guess_ = false;
    Strings words;
    for (const ShellWord& word : node.words) {
        Field field = expand_whole(word);
        const bool is_pattern = !words.empty() && is_listed("= == !=", words.back());
        words.push_back(std::move(is_pattern ? field.pattern : field.text));
    }
    const Truth result = test(words, true);
    state_.status = used_guess_ ? Truth::maybe : result;
}

} // namespace gpurun
