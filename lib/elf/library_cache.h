#pragma once

#include "base/text.h"

namespace gpurun {

// The paths that the content of an ld.so.cache gives for a library, of every architecture and hardware
// level, in the cache's order. A damaged cache gives none, and ld.so ignores it too.
Strings cached_library_paths(std::string_view cache, std::string_view soname);

} // namespace gpurun
