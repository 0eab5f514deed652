#pragma once

#include "base/result.h"
#include "base/text.h"

#include <set>

namespace gpurun {

struct Jar {
    std::set<std::string> packages; // Such as org.lwjgl.opengl, and the names of nested jars.
    Strings class_path;             // From the manifest; relative to the jar's directory.
    size_t entries_read = 0;
};

// Reads the manifest and the first `most_entries` names.
Result<Jar> parse_jar(std::string_view bytes, size_t most_entries);

} // namespace gpurun
