#include "client/ctl/cli/output.h"
#include "client/ctl/diagnosis/commands.h"
#include "client/ctl/diagnosis/look.h"
#include "client/ctl/diagnosis/print_findings.h"
#include "diagnosis/causes.h"
#include "diagnosis/monitor.h"
#include "diagnosis/obstacles.h"
#include "names/names.h"
#include "policy/choice.h"

#include <unistd.h>

namespace gpurun {
namespace {

// What may be missing from the answer.
Strings blind_spots(const PowerFacts& facts, const Activity& activity) {
    Strings notes;
    if (!facts.hybrid)
        notes.emplace_back("This machine is not hybrid, so gpurun leaves its cards' power alone.");
    if (!activity.holders_complete)
        notes.push_back(formatted("Some processes could not be looked into{}.",
                                  geteuid() == 0 ? "" : "; root sees more"));
    if (facts.hybrid && !activity.tracing_error.empty())
        notes.push_back(formatted("Earlier wakes are not known: {}.", activity.tracing_error));
    return notes;
}

Json card_document(const CardFacts& card, const PowerFacts& facts, const Activity& activity) {
    Json wakers = Json::array();
    for (const Waker& waker : recent_wakers(card.gpu, activity)) {
        wakers.push_back(waker.last);
        wakers.back()["count"] = waker.count;
    }
    const SleepsWhen sleeps = sleeps_when(card, facts);
    Json holders = Json::array();
    for (const Holder& holder : activity.holders)
        if (holder.gpu == card.gpu.address)
            holders.push_back({{"pid", holder.pid},
                               {"name", holder.name},
                               {"nodes", holder.nodes},
                               {"grip", to_string(grip_of(holder, card.gpu, sleeps))}});
    const auto share = card.times.share_asleep();
    return {{"pci", card.gpu.address},
            {"name", card.gpu.name},
            {"power", card.gpu.power.status},
            {"state", card.gpu.power.state},
            {"share_asleep", share ? Json(*share) : Json()},
            {"causes", causes_of_waking(card, facts, activity)},
            {"holders", holders},
            {"wakers", wakers}};
}

void print_card(const CardFacts& card, const PowerFacts& facts, const Activity& activity) {
    const Gpu& gpu = card.gpu;
    const bool switched = is_off(card, facts) && switched_off(card, facts);
    std::string headline = formatted("{} ({}) is {}", gpu.name, gpu.address,
                                     switched ? "switched off" : describe_power(gpu.power));
    if (const auto share = card.times.share_asleep(); share && !gpu.driver.empty())
        headline += formatted(", and has slept {:.0f}% of the time since boot", *share * 100);
    print_paragraph(headline + ".", Style::bold);
    print_findings(causes_of_waking(card, facts, activity), false);
}

Result<int> explain_power(const std::string& wanted, Format format) {
    const Environment environment = Environment::current();
    SystemReader system(environment);
    const Snapshot machine = describe_machine();
    const auto only = wanted.empty() ? Result<const Gpu*>(nullptr) : find_gpu(machine, wanted);
    if (!only)
        return fail(only.error());
    if (*only != nullptr && (*only)->kind != GpuKind::discrete)
        return fail("{} is not a discrete card; `gpurunctl list` shows which are", (*only)->address);
    const PowerFacts facts = gather_power_facts(system, machine, environment, *only);
    const Activity activity = facts.cards.empty() ? Activity{} : observe_activity(system, machine);
    const Strings notes =
        facts.cards.empty() ? Strings{"This machine has no discrete card."} : blind_spots(facts, activity);
    if (format == Format::json) {
        Json cards = Json::array();
        for (const CardFacts& card : facts.cards)
            cards.push_back(card_document(card, facts, activity));
        print_json({{"gpus", cards}, {"notes", notes}});
        return 0;
    }
    for (const CardFacts& card : facts.cards) {
        if (&card != facts.cards.data())
            print_line();
        print_card(card, facts, activity);
    }
    if (facts.cards.empty())
        print_line(notes.front());
    else
        print_notes(notes);
    return 0;
}

} // namespace

void add_why_command(CommandLine& gpurunctl) {
    CommandLine why = gpurunctl.subcommand("why", "Say what keeps a discrete card awake, without waking it");
    auto& wanted = why.make_options<std::string>();
    why.optional_argument("GPU", wanted, "Only this card: an index, PCI address or UUID");
    why.action([&](Format format) { return explain_power(wanted, format); });
}

} // namespace gpurun
