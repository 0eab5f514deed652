#pragma once

#include "history/history.h"
#include "model/decision.h"
#include "rules/rule_set.h"
#include "settings/settings.h"
#include "view/view.h"

namespace gpurun {

enum class Knowledge {
    all,
    no_history,
    no_rules, // Neither history nor any rule that names an application.
};

// Reads the user's settings, rules and history once, and then decides for any number of programs.
class Decider {
public:
    explicit Decider(const Environment& environment, Knowledge knowledge = Knowledge::all);

    // Fails as inspect() does. Adds what it has used to the view's inputs.
    Result<Decisions> decide(View& view) const;

    // The order of decision, without I/O. `typed_name` is the command's first word.
    Decision decide(const Evidence& evidence, std::string_view typed_name, bool on_battery) const;

    // Whether history could ever decide: not where a rule always does, nor for a host or an interpreter.
    bool may_learn_about(const Evidence& evidence) const;

private:
    const Promotion* promotion_of(const Identity& identity) const;

    Settings settings_;
    RuleSet rules_;
    History history_;
    Strings warnings_;
    Strings sources_;
};

} // namespace gpurun
