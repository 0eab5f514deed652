#include "rules/rule_set.h"

#include "base/files.h"
#include "settings/settings.h"

#include <fnmatch.h>

#include <algorithm>

namespace gpurun {

extern const std::string_view builtin_hosts_toml;
extern const std::string_view builtin_programs_toml;

namespace {

enum class Fit { none, loose, pattern, exact };

// What the program is called, for each kind of match.
class Labels {
public:
    explicit Labels(const Identity& identity) {
        of(Match::path) = identity.paths;
        for (const std::string& path : identity.paths) {
            const std::string name = lowercase(base_name(path));
            add(Match::name, name);
            if (name.ends_with(".exe"))
                add(Match::name, name.substr(0, name.rfind('.')));
        }
        for (const std::string& id : identity.desktop_ids) {
            add(Match::desktop, id);
            add(Match::desktop, id + ".desktop");
        }
        for (const std::string& category : identity.desktop_categories)
            add(Match::category, category);
        add(Match::name, identity.flatpak_id); // People call these by their ids.
        add(Match::name, identity.steam_id);
        add(Match::flatpak, identity.flatpak_id);
        add(Match::steam, identity.steam_id);
    }

    Strings& of(Match match) { return labels_.at(std::to_underlying(match)); }

private:
    void add(Match match, std::string_view label) {
        if (!label.empty())
            of(match).push_back(lowercase(label));
    }

    std::array<Strings, match_words.size()> labels_;
};

// A pattern is tried as plain text first, so brackets in a real name need no escaping.
Fit fit_of(const std::string& pattern, const std::string& label) {
    if (pattern == label)
        return Fit::exact;
    const bool below = label.starts_with(pattern) && label[pattern.size()] == '/';
    return below || matches_glob(pattern, label, FNM_LEADING_DIR) ? Fit::pattern : Fit::none;
}

Fit best_fit(const Strings& patterns, const Strings& labels) {
    Fit best = Fit::none;
    for (const std::string& pattern : patterns)
        for (const std::string& label : labels)
            best = std::max(best, fit_of(pattern, label));
    return best;
}

bool is_in_force(const Rule& rule, const Subject& subject) {
    return rule.condition.supply != (subject.on_battery ? Supply::mains : Supply::battery) &&
           !(rule.weak && subject.needs_discrete);
}

} // namespace

std::string rules_directory(const Environment& environment, Layer layer) {
    const Strings directories = settings_directories(environment);
    const size_t index = layer == Layer::user ? 1 : 0;
    return index < directories.size() ? directories[index] + "/rules.d" : "";
}

Strings rule_files(const std::string& directory) {
    Strings files;
    for (const std::string& name : list_directory(directory))
        if (lowercase(name).ends_with(".toml") && !name.starts_with('.'))
            files.push_back(directory + "/" + name);
    return files;
}

RuleSet RuleSet::load(const Environment& environment) {
    RuleSet set;
    for (const Layer layer : {Layer::user, Layer::system}) {
        const std::string directory = rules_directory(environment, layer);
        if (directory.empty())
            continue;
        set.sources_.push_back(directory);
        if (access(directory.c_str(), R_OK | X_OK) != 0 && errno == EACCES && path_exists(directory))
            set.warnings_.push_back(fail_errno(EACCES, "cannot read {}", directory).error().message);
        for (const std::string& path : rule_files(directory)) {
            set.sources_.push_back(path);
            set.add(read_config_file(path), layer, environment.value("HOME"));
        }
    }
    set.add_builtin();
    return set;
}

RuleSet RuleSet::nameless() {
    RuleSet builtin;
    builtin.add_builtin();
    RuleSet set;
    for (size_t i = 0; i < builtin.rules_.size(); ++i) {
        if (builtin.rules_[i].condition.match == Match::category) {
            set.rules_.push_back(builtin.rules_[i]);
            set.spellings_.push_back(builtin.spellings_[i]);
        }
    }
    return set;
}

void RuleSet::add_builtin() {
    add(parse_config_file("programs.toml", builtin_programs_toml), Layer::builtin, "");
    add(parse_config_file("hosts.toml", builtin_hosts_toml), Layer::builtin, "");
}

void RuleSet::add(ConfigFile file, Layer layer, const std::string& home) {
    for (Rule& rule : parse_rules(file, layer)) {
        spellings_.push_back(spellings_of(rule.condition, home));
        rules_.push_back(std::move(rule));
    }
    std::ranges::move(file.warnings, std::back_inserter(warnings_));
}

// A path is also spelled with the links in its leading directories resolved: /bin is /usr/bin, and ~/Games
// may be another disk.
Strings RuleSet::spellings_of(const Condition& condition, const std::string& home) {
    if (condition.match != Match::path)
        return {lowercase(condition.pattern)};
    std::string path = condition.pattern;
    if (path.starts_with("~/"))
        path.replace(0, 1, home.substr(0, home.find_last_not_of('/') + 1));
    const auto tidy = [](const std::string& text) { return text.substr(0, text.find_last_not_of('/') + 1); };

    const size_t slash = path.rfind('/', path.find_first_of("*?"));
    const std::string directory = slash == std::string::npos ? "" : path.substr(0, slash);
    const std::string real = real_path(directory);
    if (real.empty() || real == directory)
        return {tidy(path)};
    sources_.push_back(directory);
    return {tidy(path), tidy(real + path.substr(slash))};
}

const Rule* RuleSet::find(const Subject& subject) const {
    Labels labels(subject.identity);
    const Strings typed{lowercase(base_name(subject.typed_name))};
    const Rule* best = nullptr;
    std::pair best_rank(Fit::loose, false);
    for (size_t i = 0; i < rules_.size() && (best == nullptr || rules_[i].layer == best->layer); ++i) {
        const Rule& rule = rules_[i];
        if (!is_in_force(rule, subject))
            continue;
        const Match match = rule.condition.match;
        Fit fit = best_fit(spellings_[i], labels.of(match));
        if (match == Match::category)
            fit = std::min(fit, Fit::loose);
        if (fit == Fit::none && match == Match::name && rule.layer != Layer::builtin)
            fit = std::min(best_fit(spellings_[i], typed), Fit::loose);
        if (const std::pair rank(fit, rule.condition.supply != Supply::any); rank >= best_rank) {
            best = &rule;
            best_rank = rank;
        }
    }
    return best;
}

} // namespace gpurun
