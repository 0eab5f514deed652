#include "shell/interpreter.h"

#include <climits>

namespace gpurun {
namespace {

// ${text#pattern} and its three relatives.
std::string without_affix(const std::string& text, std::string_view operation, const std::string& pattern) {
    const bool prefix = operation[0] == '#';
    for (size_t step = 0; step <= text.size(); ++step) {
        const size_t length = operation.size() == 2 ? text.size() - step : step;
        if (matches_glob(pattern, prefix ? text.substr(0, length) : text.substr(text.size() - length)))
            return prefix ? text.substr(length) : text.substr(0, text.size() - length);
    }
    return text;
}

// ${text/from/to}, where `from` is plain text.
std::string with_replacement(std::string text, bool everywhere, std::string_view operand) {
    size_t slash = 0;
    std::string from;
    for (; slash < operand.size() && operand[slash] != '/'; ++slash) {
        if (std::string_view("*?[#%").contains(operand.substr(slash, 1)))
            return unknown_text;
        slash += size_t(operand[slash] == '\\' && slash + 1 < operand.size());
        from += operand[slash];
    }
    std::string to(operand.substr(std::min(slash + 1, operand.size())));
    std::erase(to, '\\');
    for (size_t at = 0; !from.empty() && (at = text.find(from, at)) != std::string::npos; at += to.size()) {
        text.replace(at, from.size(), to);
        if (!everywhere || text.size() > PATH_MAX)
            break;
    }
    return text;
}

// ${items:offset:length}, where `shift` items are not in the container.
template <typename Items>
std::optional<Items> sliced(const Items& items, std::string_view operand, size_t shift) {
    const auto bounds = split(operand, ":");
    const auto offset = bounds.empty() ? std::nullopt : parse_integer<size_t>(trim(bounds[0]));
    const auto length = bounds.size() < 2 ? items.size() : parse_integer<size_t>(trim(bounds[1]));
    if (!offset || !length)
        return std::nullopt;
    const auto part = std::span(items).subspan(std::min(std::max(*offset, shift) - shift, items.size()));
    return Items(part.begin(), part.begin() + std::ptrdiff_t(std::min(*length, part.size())));
}

bool names_all_values(const ShellPart& part) {
    return part.text == "@" || part.text == "*" || part.subscript == "@" || part.subscript == "*";
}

} // namespace

Strings ShellInterpreter::expand(std::span<const ShellWord> words) {
    Strings arguments;
    for (const ShellWord& word : words) {
        Fields fields(1);
        expand_into(fields, word, true);
        for (Field& field : fields) {
            const bool is_pattern =
                field.has_wildcard && field.text.size() > 1 && !field.text.starts_with('-');
            const Strings matches = is_pattern ? place().glob(field.pattern) : Strings{};
            for (const std::string& path : matches) {
                spend(path.size());
                const size_t made_absolute = field.text.starts_with('/') ? 0 : place().directory().size() + 1;
                arguments.push_back(path.substr(std::min(made_absolute, path.size())));
            }
            if (matches.empty() && field.present)
                arguments.push_back(std::move(field.text));
        }
    }
    return arguments;
}

ShellInterpreter::Field ShellInterpreter::expand_whole(const ShellWord& word) {
    Fields fields(1);
    expand_into(fields, word, false);
    return std::move(fields[0]);
}

void ShellInterpreter::expand_into(Fields& fields, const ShellWord& word, bool splits, bool nested) {
    for (const ShellPart& part : word) {
        std::string_view text = part.text;
        switch (part.kind) {
        case ShellPart::Kind::text:
            if (&part == word.data() && !part.quoted && (text == "~" || text.starts_with("~/"))) {
                append(fields, gpurun::join(lookup("HOME").value_or(Strings{}), ""), true, false);
                text.remove_prefix(1);
            }
            append(fields, text, part.quoted, splits && nested);
            break;
        case ShellPart::Kind::parameter:
            expand_parameter(fields, part, splits);
            break;
        case ShellPart::Kind::command: {
            const std::pair used(used_guess_, used_arguments_);
            ++substitutions_;
            const std::string output = capture(part.body[0]);
            --substitutions_;
            used_guess_ |= used.first;
            used_arguments_ = used.second;
            append(fields, output.substr(0, output.find_last_not_of('\n') + 1), part.quoted, splits);
            break;
        }
        case ShellPart::Kind::arithmetic:
            append(fields, calculate(expand_whole(part.operand).text), true, false);
            break;
        }
    }
}

void ShellInterpreter::append(Fields& fields, std::string_view text, bool quoted, bool splits) {
    spend(text.size());
    const auto separators = splits && !quoted ? state_.variables["IFS"].values : nullptr;
    const std::string_view breaks = !splits || quoted                    ? std::string_view()
                                    : separators && !separators->empty() ? separators->front()
                                                                         : std::string_view(" \t\n");
    fields.back().present |= quoted;
    for (const char c : text) {
        Field& field = fields.back();
        if (breaks.find(c) != std::string_view::npos) {
            spend(sizeof(Field));
            if (field.present)
                fields.emplace_back();
            continue;
        }
        const bool wildcard = c == '*' || c == '?' || c == '[';
        if (quoted && (wildcard || c == '\\' || (c == '/' && !splits)))
            field.pattern += '\\';
        field.pattern += c;
        field.text += c;
        field.present = true;
        field.has_wildcard |= wildcard && !quoted;
    }
}

std::optional<Strings> ShellInterpreter::parameter_values(const ShellPart& part) {
    auto values = lookup(part.text);
    used_arguments_ |= part.text == "@" || part.text == "*";
    if (!values || names_all_values(part))
        return values;
    const auto index = parse_integer<size_t>(part.subscript.empty() ? "0" : calculate(part.subscript));
    if (!index)
        return Strings{unknown_text};
    return *index < values->size() ? std::optional(Strings{(*values)[*index]}) : std::nullopt;
}

void ShellInterpreter::expand_parameter(Fields& fields, const ShellPart& part, bool splits) {
    const auto found = parameter_values(part);
    const std::string& operation = part.operation;
    const bool missing = !found || found->empty() ||
                         (operation.starts_with(':') && found->size() == 1 && found->front().empty());
    if (part.quoted && !names_all_values(part))
        fields.back().present = true;
    if (operation.ends_with(missing ? '-' : '+'))
        return expand_into(fields, part.operand, splits, true);
    if (operation.ends_with('+'))
        return;
    Strings values = found.value_or(Strings{});
    if (operation.ends_with('=') && missing) {
        values = {expand_whole(part.operand).text};
        store(part.text, values);
    } else if (operation.find_first_of("-=?") == std::string::npos) {
        values = edited(part, std::move(values));
    }
    const bool separate = splits && (!part.quoted || part.text == "@" || part.subscript == "@");
    for (const std::string& value : values) {
        if (&value != values.data() && separate)
            fields.emplace_back();
        else if (&value != values.data())
            append(fields, " ", true, false);
        append(fields, value, part.quoted, splits);
    }
}

Strings ShellInterpreter::edited(const ShellPart& part, Strings values) {
    const std::string& operation = part.operation;
    if (operation.empty())
        return part.operand.empty() ? std::move(values) : Strings{unknown_text};
    const std::string first = values.empty() ? "" : values[0];
    if (operation == "length")
        return {!is_known(first) ? unknown_text
                                 : std::to_string(names_all_values(part) ? values.size() : first.size())};
    if (operation == "indirect")
        return is_known(first) ? lookup(first).value_or(Strings{}) : Strings{unknown_text};
    const Field operand = expand_whole(part.operand);
    if (operation == ":" && names_all_values(part))
        return sliced(values, operand.text, size_t(part.subscript.empty())).value_or(Strings{unknown_text});
    for (std::string& value : values) {
        spend(value.size() * (value.size() + operand.text.size()) / 16);
        if (!is_known(operand.text) || (operation == ":" && !is_known(value)))
            value = unknown_text;
        else if (operation == ":")
            value = sliced(value, operand.text, 0).value_or(unknown_text);
        else if (operation[0] == '/')
            value = with_replacement(value, operation == "//", operand.pattern);
        else
            value = without_affix(value, operation, operand.pattern);
    }
    return values;
}

// Sums and differences: enough for the counters that wrappers walk their arguments with.
std::string ShellInterpreter::calculate(std::string_view expression) {
    long total = 0;
    for (long sign = 1;;) {
        const size_t end = expression.find_first_of("+-");
        std::string term(trim(expression.substr(0, end)));
        if (term.starts_with('$'))
            term.erase(0, 1);
        if (!parse_integer<int>(term) && !term.empty() && std::ranges::all_of(term, is_name_character))
            term = gpurun::join(lookup(term).value_or(Strings{"0"}), " ");
        const auto number = parse_integer<int>(term);
        if (!number)
            return unknown_text;
        total += sign * *number;
        if (end == std::string_view::npos)
            return std::to_string(total);
        sign = expression[end] == '+' ? 1 : -1;
        expression.remove_prefix(end + 1);
    }
}

} // namespace gpurun
