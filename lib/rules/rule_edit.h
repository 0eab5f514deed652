#pragma once

#include "base/environment.h"
#include "rules/rule.h"

// Changes the user's or the system's rules.d. Edits from several processes take turns.
namespace gpurun {

// Updates the rule where it stands, or adds it to local.toml. Gives the file that now holds it.
Result<std::string> set_rule(const Environment& environment, Layer layer, const Condition& condition,
                             Target target);

// Gives the files that held the rule.
Result<Strings> unset_rule(const Environment& environment, Layer layer, const Condition& condition);

} // namespace gpurun
