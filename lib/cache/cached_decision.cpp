#include "cache/cached_decision.h"

namespace gpurun {

Decision decide_for_launch(const Command& /*command*/) {
    return {.reasons = {"The program was not inspected."}};
}

} // namespace gpurun
