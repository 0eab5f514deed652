#include "rules/rule.h"

#include "base/format.h"

#include <algorithm>

namespace gpurun {
namespace {

// What a [[rule]] has said so far.
struct Draft {
    std::vector<Condition> conditions;
    std::optional<Target> target;
    Supply supply = Supply::any;
    bool weak = false;
};

Result<> read_patterns(Draft& draft, Match match, const Json& value) {
    if (!draft.conditions.empty())
        return fail("this rule already matches by {}; start another with [[rule]]",
                    to_string(draft.conditions.front().match));
    for (const Json& pattern : value.is_array() ? value : Json::array({value})) {
        if (!pattern.is_string() && !pattern.is_number_integer())
            return fail("expected text in quotes, or a list of such");
        auto condition = make_condition(
            match, pattern.is_string() ? pattern.get<std::string>() : dump_json(pattern), Supply::any);
        if (!condition)
            return fail(condition.error());
        draft.conditions.push_back(std::move(*condition));
    }
    return {};
}

Result<> read_entry(Draft& draft, const TomlEntry& entry) {
    if (const auto match = parse_choice<Match>(entry.key, match_words))
        return read_patterns(draft, *match, entry.value);
    if (entry.key == "gpu")
        return store(draft.target, parse_choice<Target>(entry.value, target_words));
    if (entry.key == "on")
        return store(draft.supply, parse_choice<Supply>(entry.value, supply_words));
    if (entry.key == "weak")
        return store(draft.weak, parse_boolean(entry.value));
    return fail("unknown key; a rule has {}, gpu, on, weak", join_formatted(match_words, ", "));
}

std::optional<Draft> read_draft(const TomlSection& section, ConfigFile& file) {
    Draft draft;
    for (const TomlEntry& entry : section.entries) {
        if (const auto read = read_entry(draft, entry); !read) {
            file.warn(entry.line, formatted("{}: {}", entry.key, read.error().message));
            return std::nullopt;
        }
    }
    if (draft.conditions.empty())
        file.warn(section.line, formatted("the rule needs one of {}", join_formatted(match_words, ", ")));
    else if (!draft.target)
        file.warn(section.line,
                  formatted("the rule needs gpu = \"{}\"", join_formatted(target_words, "\" or \"")));
    else
        return draft;
    return std::nullopt;
}

} // namespace

std::string_view to_string(Match match) {
    return match_words.at(std::to_underlying(match));
}

std::string_view to_string(Target target) {
    return target_words.at(std::to_underlying(target));
}

std::string_view to_string(Supply supply) {
    return supply_words.at(std::to_underlying(supply));
}

std::string_view to_string(Layer layer) {
    return std::array{"user", "system", "built-in"}.at(std::to_underlying(layer));
}

bool Condition::operator==(const Condition& other) const {
    if (match != other.match || supply != other.supply)
        return false;
    if (match == Match::path)
        return pattern == other.pattern;
    const std::string ours = lowercase(pattern);
    const std::string theirs = lowercase(other.pattern);
    return ours == theirs ||
           (match == Match::desktop && (ours + ".desktop" == theirs || ours == theirs + ".desktop"));
}

Result<Condition> make_condition(Match match, std::string_view pattern, Supply supply) {
    pattern = trim(pattern);
    if (pattern.empty())
        return fail("the {} is empty", to_string(match));
    if (match == Match::path && !pattern.starts_with('/') && !pattern.starts_with("~/") &&
        !pattern.starts_with('*'))
        return fail("the path \"{}\" must start with /, ~/ or *", pattern);
    if (match != Match::path && pattern.contains('/'))
        return fail("\"{}\" has a slash, so it can only be matched as a path", pattern);
    if (match == Match::steam && pattern.find_first_not_of("0123456789*?") != std::string_view::npos)
        return fail("\"{}\" is not a Steam id, the number in the game's store address", pattern);
    return Condition{match, std::string(pattern), supply};
}

std::string to_string(const Condition& condition) {
    std::string text = formatted("{} \"{}\"", to_string(condition.match), condition.pattern);
    return condition.supply == Supply::any ? text : formatted("{} on {}", text, to_string(condition.supply));
}

std::vector<Rule> parse_rules(ConfigFile& file, Layer layer) {
    std::vector<Rule> rules;
    for (const TomlSection& section : file.sections) {
        if (section.name != "rule") {
            file.warn(section.line,
                      formatted("unknown section \"{}\"; a rule starts with [[rule]]", section.name));
            continue;
        }
        auto draft = read_draft(section, file);
        for (size_t element = 0; draft && draft->target && element < draft->conditions.size(); ++element) {
            draft->conditions[element].supply = draft->supply;
            rules.push_back({std::move(draft->conditions[element]), *draft->target, draft->weak, layer,
                             file.path, section.line, element});
        }
    }
    return rules;
}

} // namespace gpurun
