#include "client/launcher/compat/compat.h"

namespace gpurun {

std::optional<int> translate_other_launcher(Strings& /*arguments*/) {
    return std::nullopt;
}

} // namespace gpurun
