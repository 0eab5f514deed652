#include "base/files.h"
#include "client/ctl/cli/output.h"
#include "client/ctl/decisions/subcommands.h"
#include "rules/rule_edit.h"
#include "rules/rule_set.h"
#include "settings/settings.h"

#include <filesystem>

namespace gpurun {
namespace {

struct RuleOptions {
    std::string program;
    std::string target;
    std::string match;
    std::string supply = "any";
    bool system = false;
    bool all = false;

    Layer layer() const { return system ? Layer::system : Layer::user; }
};

Result<Match> match_of(const RuleOptions& options) {
    if (!options.match.empty())
        return parse_choice<Match>(options.match, match_words);
    if (options.program.ends_with(".desktop"))
        return Match::desktop;
    return options.program.contains('/') ? Match::path : Match::name;
}

Result<Condition> condition_of(const RuleOptions& options) {
    const auto match = match_of(options);
    const auto supply = parse_choice<Supply>(options.supply, supply_words);
    if (!match)
        return fail("--match: {}", match.error().message);
    if (!supply)
        return fail("--on: {}", supply.error().message);
    std::string pattern = options.program;
    if (*match == Match::desktop)
        pattern = base_name(options.program);
    else if (*match == Match::path && !pattern.empty() && !pattern.starts_with("~/") &&
             !pattern.starts_with('*'))
        pattern = (std::filesystem::path(real_path(".")) / pattern).lexically_normal();
    if (decode_text<std::string>(dump_json(pattern)) != pattern)
        return fail("a rule file holds only UTF-8; write * for the other bytes of {}", dump_json(pattern));
    return make_condition(*match, pattern, *supply);
}

Json json_of(const Condition& condition) {
    return {{"match", to_string(condition.match)},
            {"pattern", condition.pattern},
            {"on", to_string(condition.supply)}};
}

// Gives whether there were any.
bool report_broken_files(const RuleSet& rules) {
    Strings warnings = load_settings(Environment::current()).warnings;
    std::ranges::copy(rules.warnings(), std::back_inserter(warnings));
    std::ranges::for_each(warnings, report_line);
    return !warnings.empty();
}

Result<int> run_rule_set(const RuleOptions& options, Format format) {
    const auto condition = condition_of(options);
    const auto target = parse_choice<Target>(options.target, target_words);
    if (!condition || !target)
        return report_with_status(condition ? target.error() : condition.error(), exit_bad_usage);
    const auto file = set_rule(Environment::current(), options.layer(), *condition, *target);
    if (!file)
        return fail(file.error());
    report_broken_files(RuleSet::load(Environment::current()));
    Json document = json_of(*condition);
    document.update({{"gpu", to_string(*target)}, {"file", *file}});
    if (format == Format::json)
        print_json(document);
    else
        print_line(formatted("Set {} to {} in {}", to_string(*condition), to_string(*target), *file));
    return 0;
}

// Points at the rule that was probably meant.
Failure no_such_rule(const RuleSet& rules, const Condition& wanted, Layer layer) {
    const std::string missing = formatted("no {} rule for {}", to_string(layer), to_string(wanted));
    for (const Rule& rule : rules.rules()) {
        if (lowercase(rule.condition.pattern) != lowercase(wanted.pattern))
            continue;
        if (rule.layer == Layer::builtin)
            return fail("{}; to set the built-in one aside, set a rule of your own to 'inspect'", missing);
        return fail("{}; the one at {}:{} needs --match {} --on {}{}", missing, rule.file, rule.line,
                    to_string(rule.condition.match), to_string(rule.condition.supply),
                    rule.layer == Layer::system ? " --system" : "");
    }
    return fail("{}; 'gpurunctl rule list' shows them", missing);
}

Result<int> run_rule_unset(const RuleOptions& options, Format format) {
    const auto condition = condition_of(options);
    if (!condition)
        return report_with_status(condition.error(), exit_bad_usage);
    const auto files = unset_rule(Environment::current(), options.layer(), *condition);
    if (!files)
        return fail(files.error());
    const RuleSet remaining = RuleSet::load(Environment::current());
    report_broken_files(remaining);
    if (files->empty())
        return no_such_rule(remaining, *condition, options.layer());
    Json document = json_of(*condition);
    document["files"] = *files;
    if (format == Format::json)
        print_json(document);
    else
        print_line(formatted("Removed {} from {}", to_string(*condition), join(*files, ", ")));
    return 0;
}

Result<int> run_rule_list(const RuleOptions& options, Format format) {
    const RuleSet rules = RuleSet::load(Environment::current());
    const bool broken = report_broken_files(rules);
    Json listed = Json::array();
    Table table({"MATCH", "PATTERN", "ON", "GPU", "FROM"});
    for (const Rule& rule : rules.rules()) {
        const bool builtin = rule.layer == Layer::builtin;
        if (builtin && !options.all)
            continue;
        Json& item = listed.emplace_back(json_of(rule.condition));
        item.update({{"gpu", to_string(rule.target)},
                     {"weak", rule.weak},
                     {"layer", to_string(rule.layer)},
                     {"file", rule.file},
                     {"line", rule.line}});
        table.add({std::string(to_string(rule.condition.match)),
                   rule.condition.pattern,
                   std::string(to_string(rule.condition.supply)),
                   formatted("{}{}", to_string(rule.target), rule.weak ? " (weak)" : ""),
                   {builtin ? "built-in" : formatted("{}:{}", rule.file, rule.line), Style::dim}});
    }
    if (format == Format::json)
        print_json({{"rules", listed}});
    else if (listed.empty())
        print_line("No rules are set. 'gpurunctl rule list --all' shows the built-in ones.");
    else
        table.print();
    return broken ? exit_failed : 0;
}

void add_condition_options(CommandLine& command, RuleOptions& options) {
    command.option("--match", "KIND", options.match,
                   "What PROGRAM is: name, path, desktop, flatpak, steam or category");
    command.option("--on", "battery|mains", options.supply, "Only on this power supply");
    command.flag("--system", options.system, "Change the rules of all users");
    command.required_argument(
        "PROGRAM", options.program,
        "A name; with a slash, a path; ending in .desktop, a desktop id. Globs are allowed");
}

} // namespace

void add_rule_commands(CommandLine& gpurunctl) {
    CommandLine rule = gpurunctl.subcommand("rule", "Tell gpurun which GPU a program gets");
    auto& options = rule.make_options<RuleOptions>();

    CommandLine set = rule.subcommand("set", "Add or change a rule");
    add_condition_options(set, options);
    set.required_argument("GPU", options.target, "discrete, integrated, host (leave it alone) or inspect");
    set.action([&options](Format format) { return run_rule_set(options, format); });

    CommandLine unset = rule.subcommand("unset", "Remove a rule");
    add_condition_options(unset, options);
    unset.action([&options](Format format) { return run_rule_unset(options, format); });

    CommandLine list = rule.subcommand("list", "Show the rules, and check the files for errors");
    list.flag("--all", options.all, "Include the built-in rules");
    list.action([&options](Format format) { return run_rule_list(options, format); });
}

} // namespace gpurun
