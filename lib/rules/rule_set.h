#pragma once

#include "base/environment.h"
#include "model/evidence.h"
#include "rules/rule.h"

namespace gpurun {

// What a rule is tried against.
struct Subject {
    const Identity& identity;
    // The command's first word. It counts least, as it may be an interpreter or a wrapper such as env.
    std::string_view typed_name;
    bool on_battery = false;
    bool needs_discrete = false; // By inspection.
};

// Empty when the user has no home.
std::string rules_directory(const Environment& environment, Layer layer);
// The *.toml files in a directory, in the order they are read.
Strings rule_files(const std::string& directory);

class RuleSet {
public:
    static RuleSet load(const Environment& environment);
    // Only the built-in rules that name no application.
    static RuleSet nameless();

    // In the strongest layer that has a match: an exact one before a pattern before a category, then one
    // for this power supply before one for any, then the last.
    const Rule* find(const Subject& subject) const;

    const std::vector<Rule>& rules() const { return rules_; }
    const Strings& warnings() const { return warnings_; }
    // The files and directories that the rules depend on.
    const Strings& sources() const { return sources_; }

private:
    void add(ConfigFile file, Layer layer, const std::string& home);
    void add_builtin();
    Strings spellings_of(const Condition& condition, const std::string& home);

    std::vector<Rule> rules_;
    std::vector<Strings> spellings_; // Of each rule's pattern, ready to compare.
    Strings warnings_;
    Strings sources_;
};

} // namespace gpurun
