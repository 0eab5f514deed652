#include "base/files.h"
#include "client/ctl/cli/output.h"
#include "client/ctl/decisions/subcommands.h"
#include "decide/decider.h"
#include "decide/remember.h"
#include "machine/discover.h"
#include "machine/supply.h"
#include "names/names.h"
#include "policy/choice.h"
#include "policy/nesting.h"
#include "policy/offload.h"

namespace gpurun {
namespace {

constexpr int exit_not_executable = 126;
constexpr int exit_not_found = 127;

struct ExplainOptions {
    Strings argv;
    std::string root;
    std::string supply;
    bool no_rules = false;
    bool no_cache = false;
};

struct Explanation {
    Decision decision;
    bool on_battery = false;
    bool cached = false;
    Strings inherited;
    std::optional<Gpu> gpu; // Of this machine.
};

// Inside a sysroot, nothing of this session's environment applies.
Command command_in_sysroot(const Strings& argv) {
    return {argv, "/",
            Environment({"PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin:/usr/local/"
                         "games:/usr/games"})};
}

Result<Decisions> decide_afresh(const ExplainOptions& options, const Command& command) {
    auto view = View::open(options.root.empty() ? command : command_in_sysroot(command.argv), options.root);
    if (!view)
        return fail("{}", view.error().message); // Its code is not about the command.
    const Knowledge usual = options.root.empty() ? Knowledge::all : Knowledge::no_history;
    return Decider(command.environment, options.no_rules ? Knowledge::no_rules : usual).decide(*view);
}

Result<Decisions> find_decisions(const ExplainOptions& options, const Command& command, bool& cached) {
    if (options.no_cache || options.no_rules || !options.root.empty())
        return decide_afresh(options, command);
    std::optional<Decisions> found = own_cache(command.environment).find(command);
    cached = found.has_value();
    if (found)
        return *found;
    Decisions fresh;
    if (const auto decided = decide_and_remember(command, [&](const Decisions& each) { fresh = each; });
        !decided)
        return fail(decided.error());
    return fresh;
}

Result<Explanation> explain(const ExplainOptions& options, Supply supply, Format format) {
    Command command{options.argv, real_path("."), Environment::current()};
    undo_steering(command.environment);
    Explanation result;
    const auto decisions = find_decisions(options, command, result.cached);
    if (!decisions)
        return fail(decisions.error());
    const bool here = options.root.empty();
    result.on_battery = supply == Supply::battery || (supply == Supply::any && here && on_battery());
    result.decision = result.on_battery ? decisions->on_battery : decisions->on_mains;
    if (!here)
        return result;

    // Names are slow to look up, and JSON has the address instead.
    const Snapshot machine = format == Format::text ? describe_machine() : discover_gpus();
    result.inherited = inherited_offload(command.environment);
    if (const Gpu* gpu = result.inherited.empty() ? choose_gpu(machine, result.decision)
                                                  : inherited_gpu(machine, command.environment))
        result.gpu = *gpu;
    if (!result.inherited.empty())
        result.decision.reasons.push_back(
            formatted("Here the inherited {} would choose the GPU instead; only a flag overrides that",
                      join(result.inherited, " ")));
    return result;
}

Json json_of(const Explanation& explanation) {
    const Decision& decision = explanation.decision;
    return {{"verdict", to_string(decision.verdict)},
            {"compute", decision.compute},
            {"reasons", decision.reasons},
            {"basis", to_string(decision.basis)},
            {"program", decision.program},
            {"host", decision.host},
            {"light", decision.light},
            {"sandboxed", decision.sandboxed},
            {"warnings", decision.warnings},
            {"on_battery", explanation.on_battery},
            {"cached", explanation.cached},
            {"inherited", explanation.inherited},
            {"gpu", explanation.gpu ? Json(explanation.gpu->address) : Json()}};
}

std::string describe_gpu(const Explanation& explanation) {
    if (!explanation.gpu)
        return "none to choose from; the program is started as it is";
    const Gpu& gpu = *explanation.gpu;
    std::string text = formatted("{}, {} ({}, {})", gpu.index, gpu.name, gpu.address, to_string(gpu.kind));
    if (!explanation.inherited.empty())
        return text + ", by the inherited variables";
    if (to_string(gpu.kind) == to_string(explanation.decision.verdict))
        return text;
    return text +
           (gpu.kind == GpuKind::discrete ? ", as it is the default" : ", as no discrete GPU is usable");
}

void print_explanation(const Explanation& explanation, bool about_this_machine) {
    const Decision& decision = explanation.decision;
    Table table;
    table.add({"Program:", decision.program});
    table.add({"Verdict:",
               {formatted("{}{}{}", to_string(decision.verdict), decision.compute ? ", computes" : "",
                          explanation.on_battery ? " (on battery)" : ""),
                Style::bold}});
    if (about_this_machine)
        table.add({"GPU:", describe_gpu(explanation)});
    for (const std::string& reason : decision.reasons)
        table.add({&reason == decision.reasons.data() ? "Because:" : "", reason});
    table.print();
}

Result<int> run_explain(const ExplainOptions& options, Format format) {
    const auto supply = parse_choice<Supply>(options.supply.empty() ? "any" : options.supply, supply_words);
    if (!supply)
        return report_with_status({"--on: " + supply.error().message}, exit_bad_usage);
    const auto explanation = explain(options, *supply, format);
    if (!explanation) {
        const Error& error = explanation.error();
        return report_with_status(error, error.code == ENOENT ? exit_not_found
                                         : error.code != 0    ? exit_not_executable
                                                              : exit_failed);
    }
    for (const std::string& warning : explanation->decision.warnings)
        report_line(warning);
    if (format == Format::json)
        print_json(json_of(*explanation));
    else
        print_explanation(*explanation, options.root.empty());
    return 0;
}

} // namespace

void add_explain_command(CommandLine& gpurunctl) {
    CommandLine command =
        gpurunctl.subcommand("explain", "Say which GPU a program needs and why, without running it");
    auto& options = command.make_options<ExplainOptions>();
    command.option("--root", "DIR", options.root, "Inspect inside this sysroot");
    command.flag("--no-rules", options.no_rules,
                 "Leave out history and every rule that names an application");
    command.flag("--no-cache", options.no_cache, "Neither use nor store a remembered decision");
    command.option("--on", "battery|mains", options.supply, "Assume this power supply");
    command.foreign_command(options.argv);
    command.action([&options](Format format) { return run_explain(options, format); });
}

} // namespace gpurun
