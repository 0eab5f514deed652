#pragma once

#include "base/text.h"
#include "model/gpu.h"
#include "units/units.h"

namespace gpurun {

inline constexpr unsigned max_ranks = 4096;

struct LaunchOptions {
    std::optional<GpuKind> kind; // -d or -i
    std::optional<std::string> gpu;
    bool isolate = false;

    std::optional<unsigned> gpus;
    bool all_gpus = false;
    std::optional<uint64_t> memory;
    bool per_gpu = false;
    std::optional<unsigned> ranks;
    bool tag_output = false;
    bool no_wait = false;
    std::optional<Duration> timeout;

    bool dry_run = false;
    bool verbose = false;
    bool help = false;
    bool version = false;
    Strings command;

    bool names_gpu() const { return kind || gpu; }
    bool is_job() const { return gpus || all_gpus || memory || per_gpu || ranks; }
};

extern const std::string_view launcher_usage;

// `arguments` starts with the program's name.
Result<LaunchOptions> parse_launch_options(const Strings& arguments);

} // namespace gpurun
