#pragma once

#include "base/text.h"

namespace gpurun {

enum class Verdict { integrated, discrete };

// What decided, strongest first.
enum class Basis {
    flag,
    inherited_variables,
    user_rule,
    system_rule,
    host,
    desktop_entry,
    builtin_rule,
    history,
    inspection,
};

// What a program needs, whatever GPUs this machine has. The default leaves the program alone.
struct Decision {
    Verdict verdict = Verdict::integrated;
    Basis basis = Basis::inspection;
    bool compute = false;     // Uses CUDA, HIP, OpenCL or Level Zero.
    bool light = false;       // There is positive evidence that the discrete card's drivers may be masked.
    bool host = false;        // Starts other programs, which would inherit any steering.
    bool sandboxed = false;   // See Evidence::sandboxed.
    bool interpreted = false; // See Identity::interpreted.
    std::string program;      // See Identity::program.
    Strings reasons;          // Sentences, the deciding one first.
    Strings warnings;         // Broken settings, as "FILE:LINE: cause".

    bool operator==(const Decision&) const = default;
};

// The power supply changes without notice, so a program is decided for both states at once.
struct Decisions {
    Decision on_mains;
    Decision on_battery;

    bool operator==(const Decisions&) const = default;
};

std::string_view to_string(Verdict verdict);
std::string_view to_string(Basis basis);

} // namespace gpurun
