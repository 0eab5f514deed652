#pragma once

#include "rules/rule.h"

// Edits to the text of a rule file. They keep every comment and all that they are not about, and refuse a
// file that would not read back as intended.
namespace gpurun {

struct RuleEdit {
    std::string text;
    size_t updated = 0;
    size_t removed = 0;
};

// Gives the rules for `condition` a new target or, without one, removes them. A pattern that shares its rule
// with others is removed in either case.
Result<RuleEdit> change_rules(const std::string& path, std::string text, const Condition& condition,
                              std::optional<Target> target);

Result<std::string> append_rule(const std::string& path, std::string text, const Condition& condition,
                                Target target);

} // namespace gpurun
