#include "rules/rule_text.h"

#include <algorithm>

namespace gpurun {
namespace {

using Meaning = std::vector<std::pair<Condition, Target>>;

// A rule file's text, and what it says.
struct RuleText {
    RuleText(const std::string& path, std::string content)
        : text(std::move(content)), file(parse_config_file(path, text)),
          rules(parse_rules(file, Layer::user)) {}

    Meaning meaning() const {
        Meaning all;
        for (const Rule& rule : rules)
            all.emplace_back(rule.condition, rule.target);
        return all;
    }

    const TomlSection& section_of(const Rule& rule) const {
        return *std::ranges::find_if(file.sections,
                                     [&](const TomlSection& each) { return each.line == rule.line; });
    }

    size_t offset_of(TomlPosition position) const {
        size_t offset = text.size() - without_bom(text).size();
        for (unsigned line = 1; line < position.line && offset < text.size(); ++line)
            offset = std::min(text.find('\n', offset), text.size() - 1) + 1;
        for (unsigned column = 1; column < position.column && offset < text.size(); ++column) {
            do
                ++offset;
            while ((text[offset] & 0xC0) == 0x80);
        }
        return offset;
    }

    // The text with the bytes of a value replaced.
    std::string with(TomlSpan span, std::string_view replacement) const {
        const size_t begin = offset_of(span.begin);
        return std::string(text).replace(begin, offset_of(span.end) - begin, replacement);
    }

    std::string text;
    ConfigFile file;
    std::vector<Rule> rules;
};

const TomlEntry* entry_named(const TomlSection& section, std::string_view key) {
    const auto found = std::ranges::find(section.entries, key, &TomlEntry::key);
    return found == section.entries.end() ? nullptr : &*found;
}

std::string without_element(const RuleText& source, TomlSpan element) {
    std::string text = source.with(element, "");
    const size_t gap = source.offset_of(element.begin);
    if (const size_t next = text.find_first_not_of(" \t", gap);
        next != std::string::npos && text[next] == ',')
        text.erase(gap, text.find_first_not_of(" \t", next + 1) - gap);
    else if (const size_t last = text.find_last_not_of(" \t", gap - 1); text[last] == ',')
        text.erase(last, gap - last);
    const size_t line = text.rfind('\n', gap - 1) + 1;
    if (const size_t end = text.find('\n', line); line > 0 && trim(text.substr(line, end - line)).empty())
        text.erase(line, end - line + 1);
    return text;
}

// Of the section's lines only the comments stay.
std::string without_section(const RuleText& source, const TomlSection& section) {
    std::string text = source.text;
    for (const TomlEntry& entry : section.entries) // A # in a value starts no comment.
        for (const TomlSpan& value : entry.elements)
            std::fill(&text[source.offset_of(value.begin)], &text[source.offset_of(value.end)], ' ');

    size_t begin = source.offset_of({section.line, 1});
    const size_t end = source.offset_of({section.entries.back().last_line + 1, 1});
    std::string comments;
    for (const std::string_view line : split(std::string_view(text).substr(begin, end - begin), "\n"))
        if (const size_t hash = line.find('#'); hash != std::string_view::npos)
            comments.append(line.substr(trim(line).starts_with('#') ? 0 : hash)).append("\n");

    // The blank line above goes too, unless it still has something to set apart.
    const std::string_view above = std::string_view(text).substr(0, begin);
    const bool blank_below = trim(text.substr(end, text.find('\n', end) - end)).empty();
    if (comments.empty() && blank_below)
        begin -= above.ends_with("\n\n") ? 1 : above.ends_with("\n\r\n") ? 2 : 0;
    return text.replace(begin, end - begin, comments);
}

Result<> check_edit(const RuleText& before, const RuleText& after, const Meaning& intended) {
    if (after.meaning() == intended && after.file.warnings.size() <= before.file.warnings.size())
        return {};
    if (!before.file.warnings.empty())
        return fail("nothing was changed; first correct {}", before.file.warnings.front());
    return fail("nothing was changed: {} would not read back as intended; edit it by hand", before.file.path);
}

// Makes one change to the rule at `index`.
Result<RuleText> change_rule(const RuleText& source, size_t index, std::optional<Target> target,
                             RuleEdit& counts) {
    const Rule& rule = source.rules[index];
    const TomlSection& section = source.section_of(rule);
    const TomlEntry* patterns = entry_named(section, to_string(rule.condition.match));
    const TomlEntry* gpu = entry_named(section, "gpu");
    Meaning intended = source.meaning();
    std::string text = source.text;
    const bool shared = patterns != nullptr && patterns->elements.size() > std::max<size_t>(rule.element, 1);
    if (target && !shared && !rule.weak && gpu != nullptr) {
        text = source.with(gpu->elements.front(), toml_quote(to_string(*target)));
        intended[index].second = *target;
        ++counts.updated;
    } else {
        text = shared ? without_element(source, patterns->elements[rule.element])
                      : without_section(source, section);
        intended.erase(intended.begin() + static_cast<ptrdiff_t>(index));
        ++counts.removed;
    }
    RuleText changed(source.file.path, std::move(text));
    if (const auto checked = check_edit(source, changed, intended); !checked)
        return fail(checked.error());
    return changed;
}

} // namespace

Result<RuleEdit> change_rules(const std::string& path, std::string text, const Condition& condition,
                              std::optional<Target> target) {
    RuleText current(path, std::move(text));
    RuleEdit edit;
    for (size_t index = current.rules.size(); index-- > 0;) {
        if (current.rules[index].condition != condition)
            continue;
        auto changed = change_rule(current, index, target, edit);
        if (!changed)
            return fail(changed.error());
        current = std::move(*changed);
    }
    edit.text = std::move(current.text);
    return edit;
}

Result<std::string> append_rule(const std::string& path, std::string text, const Condition& condition,
                                Target target) {
    const RuleText before(path, text);
    const std::string_view newline = text.contains("\r\n") ? "\r\n" : "\n";
    const auto add_line = [&](std::string_view line) { text.append(line).append(newline); };
    if (text.empty())
        add_line(formatted("version = {}", config_format_version));
    if (!text.ends_with('\n'))
        add_line("");
    add_line("");
    add_line("[[rule]]");
    add_line(formatted("{} = {}", to_string(condition.match), toml_quote(condition.pattern)));
    if (condition.supply != Supply::any)
        add_line(formatted("on = \"{}\"", to_string(condition.supply)));
    add_line(formatted("gpu = \"{}\"", to_string(target)));

    if (text.size() > config_size_limit)
        return fail("{} would grow past the limit of {} bytes; move rules to another file", path,
                    config_size_limit);
    Meaning intended = before.meaning();
    intended.emplace_back(condition, target);
    if (const auto checked = check_edit(before, RuleText(path, text), intended); !checked)
        return fail(checked.error());
    return text;
}

} // namespace gpurun
