#pragma once

#include "base/result.h"
#include "base/text.h"

#include <map>

namespace gpurun {

enum class SignalKind {
    compute,   // Runs kernels on a GPU.
    rendering, // Clearly renders in 3D.
    hint,      // Counts for or against, but never decides on battery.
    host,      // It may start any program, so nothing is masked however light it is.
    light,     // Marks a program that has no use for the discrete card.
};

// The sorts of fact that a signal can look for. docs/inspection.md describes each.
enum class Source {
    calls,
    imports,
    text,
    libraries,
    dlopens,
    sections,
    files,
    assets,
    categories,
    mime_types,
    words,
    python_modules,
    java_packages,
    windows_imports,
    arguments,
};

struct Signal {
    std::string id;
    std::string sentence;
    SignalKind kind = SignalKind::hint;
    int weight = 0;

    // Empty for a signal that code reports by its id.
    std::map<Source, Strings> patterns;
    int minimum = 1; // How many different patterns must match.
    Strings needs;   // It counts only beside one of these signals,
    Strings unless;  // and beside none of these.
};

using Catalogue = std::vector<Signal>;

// Checks every field, and refuses unknown keys and references to signals that do not exist.
Result<Catalogue> parse_catalogue(std::string_view toml);

// The signals of data/signals/.
const Catalogue& builtin_catalogue();

// Whether a library serves programs of every kind, so that what it can do says nothing about its user.
bool is_general_library(std::string_view name);

const Signal* find_signal(const Catalogue& catalogue, std::string_view id);

} // namespace gpurun
