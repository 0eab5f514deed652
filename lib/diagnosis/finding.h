#pragma once

#include "base/json.h"
#include "base/text.h"

#include <algorithm>

namespace gpurun {

// From worst to mildest; findings are ranked in this order.
enum class Effect {
    broken,
    cannot_sleep,
    keeps_awake,
    wakes_it,
    sleeps_lightly,
    may_keep_awake,
    advice,
    harmless,
};
// "keeps-awake"
std::string_view to_string(Effect effect);

// One step of a remedy that is safe to take unattended, and to take back.
struct Change {
    enum class Kind { create_file, set_attribute };

    Kind kind = Kind::create_file;
    std::string path;
    std::string content;

    bool operator==(const Change&) const = default;
};

// A cause that `why` gives or a fault that `doctor` finds.
struct Finding {
    std::string id; // Stable, for scripts.
    Effect effect = Effect::harmless;
    std::string gpu;     // Empty when it concerns the whole machine.
    std::string summary; // Like the remedy, a sentence without its capital and full stop.
    std::string remedy;
    std::string command; // Carries out the remedy, where one line of shell can.
    std::vector<Change> fix;
    std::vector<pid_t> pids;
};
void to_json(Json& json, const Change& change);
void to_json(Json& json, const Finding& finding);

using Findings = std::vector<Finding>;

inline void rank(Findings& findings) {
    std::ranges::stable_sort(findings, {}, &Finding::effect);
}

} // namespace gpurun
