#include "inspect/inspect.h"

#include "inspect/description.h"
#include "inspect/own_code.h"
#include "inspect/places.h"
#include "signals/weigh.h"

#include <algorithm>

namespace gpurun {
namespace {

Evidence with_findings(Evidence evidence, const Matcher& matcher) {
    std::ranges::move(matcher.findings(), std::back_inserter(evidence.findings));
    return evidence;
}

// Plugins cannot change a clear verdict, and those of a light program are its options and not its purpose.
bool is_in_doubt(const Evidence& evidence) {
    const Decision on_battery = weigh(evidence, true);
    return on_battery.verdict == Verdict::integrated && !on_battery.light;
}

} // namespace

Result<Evidence> inspect(View& view) {
    const auto resolution = resolve(view);
    if (!resolution)
        return fail(resolution.error());

    Matcher matcher(builtin_catalogue());
    if (resolution->desktop_entry)
        read_description(*resolution->desktop_entry, matcher);
    read_layout(view, resolution->evidence.identity.program, matcher);
    OwnCode code(view, *resolution, matcher);
    code.read_program();
    if (is_in_doubt(with_findings(resolution->evidence, matcher)))
        code.read_plugins();

    Evidence evidence = with_findings(resolution->evidence, matcher);
    std::ranges::move(code.problems(), std::back_inserter(evidence.problems));
    return evidence;
}

} // namespace gpurun
