#include "model/decision.h"

#include <array>

namespace gpurun {

std::string_view to_string(Verdict verdict) {
    return verdict == Verdict::discrete ? "discrete" : "integrated";
}

std::string_view to_string(Basis basis) {
    constexpr std::array names{"flag",          "inherited-variables", "user-rule", "system-rule", "host",
                               "desktop-entry", "builtin-rule",        "history",   "inspection"};
    return names.at(static_cast<size_t>(basis));
}

} // namespace gpurun
