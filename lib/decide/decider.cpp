#include "decide/decider.h"

#include "inspect/inspect.h"
#include "signals/weigh.h"

#include <algorithm>

namespace gpurun {
namespace {

// What leads to the settings, rules and history.
constexpr std::array settings_variables{"HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME",
                                        "GPURUN_SYSTEM_CONFIG_DIR"};

std::string sentence_for(const Rule& rule) {
    constexpr std::array owners{"Your", "The system's", "The built-in"};
    constexpr std::array effects{"sends it to the discrete GPU", "keeps it on the integrated GPU",
                                 "marks it as a host of other programs, so it is left alone",
                                 "leaves it to inspection, and nothing is learned about it"};
    return formatted("{} rule for {} {}{}", owners.at(std::to_underlying(rule.layer)),
                     to_string(rule.condition), effects.at(std::to_underlying(rule.target)),
                     rule.layer == Layer::builtin ? "" : formatted(" ({}:{})", rule.file, rule.line));
}

std::string sentence_for(const Promotion& promotion, Duration expiry) {
    return formatted("Learned on {}: it {}; this lapses on {} unless use confirms it",
                     format_date(promotion.learned), promotion.cause(),
                     format_date(promotion.expires(expiry)));
}

// Puts something stronger in front of inspection's decision.
void overrule(Decision& decision, Verdict verdict, Basis basis, std::string reason) {
    std::string& inspected = decision.reasons.at(0);
    inspected.replace(0, 1, "By inspection alone: " + lowercase(inspected.substr(0, 1)));
    decision.reasons.insert(decision.reasons.begin(), std::move(reason));
    decision.verdict = verdict;
    decision.basis = basis;
    decision.light = decision.light && verdict == Verdict::integrated;
}

void apply_rule(Decision& decision, const Rule& rule) {
    constexpr std::array bases{Basis::user_rule, Basis::system_rule, Basis::builtin_rule};
    const bool builtin = rule.layer == Layer::builtin;
    decision.host = rule.target == Target::host;
    overrule(decision, rule.target == Target::discrete ? Verdict::discrete : Verdict::integrated,
             builtin && decision.host ? Basis::host : bases.at(std::to_underlying(rule.layer)),
             sentence_for(rule));
    if (decision.host)
        decision.light = decision.compute = false;
    else if (rule.target == Target::integrated && !builtin)
        decision.light =
            !decision.compute; // Unmasked, DXVK and many games would pick the discrete card anyway.
}

} // namespace

Decider::Decider(const Environment& environment, Knowledge knowledge) {
    if (knowledge == Knowledge::no_rules) {
        rules_ = RuleSet::nameless();
        return;
    }
    settings_ = load_settings(environment);
    rules_ = RuleSet::load(environment);
    warnings_ = settings_.warnings;
    std::ranges::copy(rules_.warnings(), std::back_inserter(warnings_));
    sources_ = rules_.sources();
    for (const std::string& directory : settings_directories(environment))
        sources_.push_back(directory + "/config.toml");

    const std::string path = history_path(environment);
    if (knowledge != Knowledge::all || !settings_.learning.enabled || path.empty())
        return;
    sources_.push_back(path);
    if (const auto read = store(history_, read_history(path)); !read)
        warnings_.push_back(read.error().message);
    drop_expired(history_, settings_.learning.expiry);
}

Result<Decisions> Decider::decide(View& view) const {
    const auto evidence = inspect(view);
    if (!evidence)
        return fail(evidence.error());
    for (const char* name : settings_variables)
        view.variable(name);
    for (const std::string& source : sources_)
        view.inputs().paths.insert(view.absolute(source));
    if (const Promotion* promotion = promotion_of(evidence->identity))
        view.inputs().valid_until = promotion->expires(settings_.learning.expiry);
    const std::string& typed_name = view.argv().front();
    return Decisions{decide(*evidence, typed_name, false), decide(*evidence, typed_name, true)};
}

Decision Decider::decide(const Evidence& evidence, std::string_view typed_name, bool on_battery) const {
    Decision decision = weigh(evidence, on_battery);
    decision.program = evidence.identity.program;
    decision.interpreted = evidence.identity.interpreted;
    decision.warnings = warnings_;

    const Rule* rule =
        rules_.find({evidence.identity, typed_name, on_battery, decision.verdict == Verdict::discrete});
    const bool rule_decides = rule != nullptr && rule->target != Target::inspect;
    const bool rule_beats_entry =
        rule_decides && (rule->layer != Layer::builtin || rule->target == Target::host);
    if (evidence.desktop_entry_prefers_discrete && !rule_beats_entry) {
        overrule(decision, Verdict::discrete, Basis::desktop_entry,
                 "Its desktop entry asks for the discrete GPU");
    } else if (rule_decides) {
        apply_rule(decision, *rule);
    } else if (rule != nullptr) {
        decision.reasons.push_back(sentence_for(*rule));
    } else if (const Promotion* promotion = promotion_of(evidence.identity)) {
        overrule(decision, Verdict::discrete, Basis::history,
                 sentence_for(*promotion, settings_.learning.expiry));
        decision.compute |= promotion->cuda;
    }
    return decision;
}

bool Decider::may_learn_about(const Evidence& evidence) const {
    const bool needs_discrete = weigh(evidence, false).verdict == Verdict::discrete;
    const auto is_ruled = [&](bool on_battery) {
        return rules_.find({evidence.identity, "", on_battery, needs_discrete}) != nullptr;
    };
    return !history_key(evidence.identity).empty() && !(is_ruled(false) && is_ruled(true));
}

const Promotion* Decider::promotion_of(const Identity& identity) const {
    const auto found = std::ranges::find(history_, history_key(identity), &Promotion::program);
    return found == history_.end() ? nullptr : &*found;
}

} // namespace gpurun
