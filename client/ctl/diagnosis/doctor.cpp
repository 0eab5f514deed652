#include "base/report.h"
#include "client/ctl/cli/output.h"
#include "client/ctl/diagnosis/commands.h"
#include "client/ctl/diagnosis/look.h"
#include "client/ctl/diagnosis/print_findings.h"
#include "doctor/checks.h"
#include "doctor/fixes.h"
#include "names/names.h"

#include <unistd.h>

#include <array>

namespace gpurun {
namespace {

struct DoctorOptions {
    bool fix = false;
    bool undo = false;
    bool yes = false;
    bool wake = false;
};

bool is_problem(const Finding& finding) {
    return finding.effect < Effect::advice;
}

void print_diagnosis(const Findings& findings, const Strings& notes) {
    const auto problems = std::ranges::count_if(findings, is_problem);
    if (problems == 0)
        print_line("No problems found.", Style::good);
    else
        print_line(formatted("{} problem{} found.", problems, problems == 1 ? "" : "s"), Style::bold);
    print_findings(findings, true);
    print_notes(notes);
}

Strings unchecked(const SetupFacts& facts) {
    if (!facts.cuda && std::ranges::any_of(facts.machine.gpus, &Gpu::uses_nvidia_driver))
        return {"CUDA was not started, as that could wake the card; --wake tries it."};
    return {};
}

std::vector<Change> safe_changes(const Findings& findings) {
    std::vector<Change> changes;
    for (const Finding& finding : findings)
        for (const Change& change : finding.fix)
            if (!std::ranges::contains(changes, change))
                changes.push_back(change);
    return changes;
}

void print_changes(std::span<const Change> changes) {
    print_line("These changes are safe, and `gpurunctl doctor --undo` takes them back:", Style::bold);
    for (const Change& change : changes) {
        if (change.kind == Change::Kind::set_attribute) {
            print_line(formatted("  set {} to \"{}\"", change.path, change.content));
            continue;
        }
        print_line("  create " + change.path);
        for (const std::string_view line : split(change.content, "\n"))
            print_line(formatted("      {}", line), Style::dim);
    }
}

Result<> confirm() {
    std::fputs("Make these changes? [y/N] ", stderr);
    std::array<char, 64> line{};
    if (std::fgets(line.data(), line.size(), stdin) == nullptr) {
        std::fputc('\n', stderr);
        return fail("nothing was changed; add --yes to go ahead without being asked");
    }
    const std::string answer = lowercase(trim(line.data()));
    return answer == "y" || answer == "yes" ? Result<>() : fail("nothing was changed");
}

Failure with_sudo_hint(const Error& error) {
    return fail("{}{}", error.message,
                error.code == EACCES || error.code == EPERM ? "; run it with sudo" : "");
}

Result<int> fix(const SystemReader& system, const Findings& findings, const DoctorOptions& options,
                Format format) {
    auto journal = FixJournal::open(system);
    if (!journal)
        return fail(journal.error());
    const std::vector<Change> changes = safe_changes(findings);
    if (format == Format::text)
        print_line();
    if (format == Format::text && changes.empty())
        print_line("There is nothing that --fix can safely do.");
    else if (format == Format::text)
        print_changes(changes);
    if (!changes.empty() && access(system.locate("/").c_str(), W_OK) != 0 && errno == EACCES)
        return fail("only root may make these changes; run `sudo gpurunctl doctor --fix`");
    if (!changes.empty() && !options.yes)
        if (const auto confirmed = confirm(); !confirmed)
            return fail(confirmed.error());
    if (const auto applied = journal->apply(changes); !applied)
        return with_sudo_hint(applied.error());
    const bool reboot =
        std::ranges::any_of(changes, [](const Change& change) { return change.path.contains("modprobe.d"); });
    if (format == Format::json)
        print_json({{"applied", changes}, {"reboot_needed", reboot}});
    else if (!changes.empty())
        print_line(reboot ? "Done. Reboot, then run `gpurunctl doctor` again." : "Done.", Style::good);
    return 0;
}

Result<int> undo(const SystemReader& system, Format format) {
    auto journal = FixJournal::open(system);
    if (!journal)
        return fail(journal.error());
    Strings outcomes;
    while (!journal->entries().empty()) {
        const auto outcome = journal->undo_last();
        if (!outcome)
            return with_sudo_hint(outcome.error());
        outcomes.push_back(*outcome);
        if (format == Format::text)
            print_line(*outcome);
    }
    if (format == Format::json)
        print_json({{"undone", outcomes}});
    else if (outcomes.empty())
        print_line("There is nothing to undo.");
    return 0;
}

Result<int> run_doctor(const DoctorOptions& options, Format format) {
    if (options.fix && options.undo) {
        report("--fix and --undo exclude each other");
        return exit_bad_usage;
    }
    const Environment environment = Environment::current();
    SystemReader system(environment);
    if (options.undo)
        return undo(system, format);
    const Snapshot machine = describe_machine();
    const SetupFacts facts =
        gather_setup_facts(system, machine, environment, observe_activity(system, machine),
                           options.wake ? CudaCheck::always : CudaCheck::if_harmless);
    const Findings findings = examine(facts);
    const bool healthy = std::ranges::none_of(findings, is_problem);
    if (format == Format::json)
        print_json({{"healthy", healthy}, {"findings", findings}, {"notes", unchecked(facts)}});
    else
        print_diagnosis(findings, unchecked(facts));
    if (options.fix)
        return fix(system, findings, options, format);
    return healthy ? 0 : exit_failed;
}

} // namespace

void add_doctor_command(CommandLine& gpurunctl) {
    CommandLine doctor = gpurunctl.subcommand("doctor", "Find what is wrong with this machine's GPU set-up");
    auto& options = doctor.make_options<DoctorOptions>();
    doctor.flag("--fix", options.fix, "Show the safe remedies, then apply them");
    doctor.flag("-y,--yes", options.yes, "With --fix, do not ask first");
    doctor.flag("--undo", options.undo, "Take back what --fix changed");
    doctor.flag("--wake", options.wake, "Also start CUDA on a sleeping card, which wakes it");
    doctor.action([&](Format format) { return run_doctor(options, format); });
}

} // namespace gpurun
