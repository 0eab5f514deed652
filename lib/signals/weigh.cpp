#include "signals/weigh.h"

#include "signals/catalogue.h"

#include <algorithm>

namespace gpurun {
namespace {

struct Seen {
    const Signal* signal;
    std::string_view detail;
};

bool includes_any(const std::vector<Seen>& seen, const Strings& ids) {
    return std::ranges::any_of(seen,
                               [&](const Seen& each) { return std::ranges::contains(ids, each.signal->id); });
}

// Each signal once, heaviest first, without those whose conditions fail.
std::vector<Seen> counted_signals(const std::vector<Sighting>& findings) {
    std::vector<Seen> seen;
    for (const Signal& signal : builtin_catalogue())
        if (const auto found = std::ranges::find(findings, signal.id, &Sighting::signal);
            found != findings.end())
            seen.push_back({&signal, found->detail});

    std::vector<Seen> counted;
    std::ranges::copy_if(seen, std::back_inserter(counted), [&](const Seen& each) {
        const Signal& signal = *each.signal;
        return (signal.needs.empty() || includes_any(seen, signal.needs)) &&
               !includes_any(seen, signal.unless);
    });
    std::ranges::stable_sort(counted, std::greater(), [](const Seen& each) { return each.signal->weight; });
    return counted;
}

std::string sentence_for(const Seen& seen) {
    const Signal& signal = *seen.signal;
    return formatted("{}{}{}{}", signal.sentence, seen.detail.empty() ? "" : ": ", seen.detail,
                     signal.weight == 0 ? "" : formatted(" ({:+})", signal.weight));
}

} // namespace

Decision weigh(const Evidence& evidence, bool on_battery) {
    const std::vector<Seen> seen = counted_signals(evidence.findings);
    const auto has = [&](SignalKind kind) {
        return std::ranges::any_of(seen, [&](const Seen& each) { return each.signal->kind == kind; });
    };
    int sum = 0;
    int hinted = 0;
    for (const Seen& each : seen) {
        sum += each.signal->weight;
        if (each.signal->kind == SignalKind::hint)
            hinted += std::max(each.signal->weight, 0);
    }

    Decision decision{.sandboxed = evidence.sandboxed};
    const std::string score = formatted("score {}, discrete from {}", sum, discrete_threshold);
    if (sum < discrete_threshold) {
        decision.light = has(SignalKind::light) && !has(SignalKind::host) && !has(SignalKind::compute) &&
                         sum <= 0 && evidence.problems.empty();
        decision.reasons.push_back(formatted("Nothing shows that it needs the discrete GPU ({})", score));
    } else if (on_battery && !has(SignalKind::compute) && sum - hinted < clear_threshold) {
        decision.reasons.push_back(formatted("On battery, hints of 3D are not enough ({})", score));
    } else {
        decision.verdict = Verdict::discrete;
        decision.compute = has(SignalKind::compute);
        decision.reasons.push_back(
            formatted("It {} ({})", decision.compute ? "computes on a GPU" : "renders in 3D", score));
    }
    std::ranges::transform(seen, std::back_inserter(decision.reasons), sentence_for);
    if (decision.light)
        decision.reasons.emplace_back("It is light, so an idle card's drivers are kept from probing");
    decision.reasons.insert(decision.reasons.end(), evidence.problems.begin(), evidence.problems.end());
    return decision;
}

} // namespace gpurun
