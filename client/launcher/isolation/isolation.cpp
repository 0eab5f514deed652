#include "client/launcher/isolation/isolation.h"

namespace gpurun {

Result<> isolate_to(const Strings& /*addresses*/, const Command& /*command*/) {
    return fail("--isolate is not built yet");
}

} // namespace gpurun
