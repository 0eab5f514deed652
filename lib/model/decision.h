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
    bool compute = false;   // Uses CUDA, HIP, OpenCL or Level Zero.
    bool light = false;     // There is positive evidence that the discrete card's drivers may be masked.
    bool host = false;      // Starts other programs, which would inherit any steering.
    bool sandboxed = false; // See Evidence::sandboxed.
    Strings reasons;        // Sentences, the deciding one first.
    Strings warnings;       // Broken settings, as "FILE:LINE: cause".
};

std::string_view to_string(Verdict verdict);
std::string_view to_string(Basis basis);

} // namespace gpurun
