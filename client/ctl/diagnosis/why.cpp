#include "client/ctl/cli/output.h"
#include "client/ctl/diagnosis/commands.h"
#include "client/ctl/diagnosis/look.h"
#include "client/ctl/diagnosis/print_findings.h"
#include "diagnosis/causes.h"
#include "diagnosis/monitor.h"
#include "names/names.h"
#include "policy/choice.h"

namespace gpurun {
namespace {

// What may be missing from the answer.
Strings blind_spots(const PowerFacts& facts, const Activity& activity) {
    Strings notes;
    if (!facts.hybrid)
        notes.emplace_back("This machine is not hybrid, so gpurun leaves its cards' power alone.");
    if (!activity.holders_complete)
        notes.emplace_back("Some processes could not be looked into; root sees more.");
    if (facts.hybrid && !activity.tracing_error.empty())
        notes.push_back(fmt::format("Earlier wakes are not known: {}.", activity.tracing_error));
    return notes;
}

Json card_document(const CardFacts& card, const PowerFacts& facts, const Activity& activity) {
    Json wakers = Json::array();
    for (const Waker& waker : recent_wakers(card.gpu, activity)) {
        wakers.push_back(waker.last);
        wakers.back()["count"] = waker.count;
    }
    Json holders = Json::array();
    for (const Holder& holder : activity.holders)
        if (holder.gpu == card.gpu.address)
            holders.push_back({{"pid", holder.pid},
                               {"name", holder.name},
                               {"nodes", holder.nodes},
                               {"grip", to_string(grip_of(holder, card.gpu, card.fine_grained()))}});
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
    const auto share = card.times.share_asleep();
    print_line(
        fmt::format("{} ({}) is {}{}.", gpu.name, gpu.address, describe_power(gpu.power),
                    share ? fmt::format(", and has slept {:.0f}% of the time since boot", *share * 100) : ""),
        Style::bold);
    print_findings(causes_of_waking(card, facts, activity), false);
}

Result<int> explain_power(const std::string& wanted, Format format) {
    const Environment environment = Environment::current();
    SystemReader system(environment);
    const Snapshot machine = describe_machine();
    PowerFacts facts = gather_power_facts(system, machine, environment);
    if (!wanted.empty()) {
        const auto gpu = find_gpu(machine, wanted);
        if (!gpu)
            return fail(gpu.error());
        std::erase_if(facts.cards,
                      [&](const CardFacts& card) { return card.gpu.address != (*gpu)->address; });
        if (facts.cards.empty())
            return fail("{} is not a discrete card; `gpurunctl list` shows which are", (*gpu)->address);
    }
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
    for (const CardFacts& card : facts.cards)
        print_card(card, facts, activity);
    for (const std::string& note : notes)
        print_line(note, Style::dim);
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
