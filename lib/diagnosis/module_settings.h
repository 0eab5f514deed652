#pragma once

#include "diagnosis/system_reader.h"

#include <optional>

namespace gpurun {

// What modprobe.d and the kernel command line say about the GPU drivers.
struct ModuleSettings {
    struct Option {
        std::string module; // With underscores; empty for a setting of the kernel itself.
        std::string name;
        std::string value;
        std::string source; // A file, or "the kernel command line".
        std::string flaw;   // Why it has no effect as it is written; empty if it has.
    };
    struct Block {
        std::string module;
        std::string source;
    };

    std::vector<Option> options; // In the order in which they override each other.
    std::vector<Block> blocks;
    // Debian calls NVIDIA's module nvidia_current and so on. Empty when this kernel has none, and
    // nothing when its list of modules cannot be read, as in a container.
    std::optional<std::string> nvidia_module;

    // The one that takes effect, or else a flawed one that was meant to. All of NVIDIA's are "nvidia".
    std::optional<Option> option(std::string_view module, std::string_view name) const;
    const Block* block(std::string_view module) const;
};

ModuleSettings read_module_settings(SystemReader& system);

} // namespace gpurun
