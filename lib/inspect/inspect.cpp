#include "inspect/inspect.h"

namespace gpurun {

Result<Evidence> inspect(View& view) {
    Evidence evidence;
    evidence.identity.program = view.argv().front();
    return evidence;
}

} // namespace gpurun
