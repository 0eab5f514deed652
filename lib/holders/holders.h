#pragma once

#include "base/json.h"
#include "model/gpu.h"

#include <sys/types.h>

namespace gpurun {

// One process's open device nodes on one GPU.
struct Holder {
    pid_t pid = 0;
    uid_t uid = 0;
    std::string name; // The kernel's name for it, at most 15 bytes; never its command line.
    std::string gpu;  // The address.
    Strings nodes;    // Sorted, each once.
    // False when it has only nodes that name no card, such as /dev/nvidiactl. Such a process is listed
    // under every card of the driver, which it stops from unloading.
    bool direct = false;
    // The time that the GPU has worked for it, where the driver tells without being woken.
    std::optional<uint64_t> engine_ns;
    Strings drm_descriptors; // The numbers of its open /dev/dri nodes; not in JSON.
    bool busy = false;       // Set by mark_busy().

    // Has the card open along with NVIDIA's UVM or AMD's KFD.
    bool computes() const;
    bool plays_sound() const;
    // A program that polls the card for its load or temperature.
    bool monitors() const;
    // Has the card open for graphics or compute, and has not been seen to leave it unused.
    bool uses_gpu() const;
    bool operator==(const Holder&) const = default;
};
void to_json(Json& json, const Holder& holder);
void from_json(const Json& json, Holder& holder);

struct HolderScan {
    std::vector<Holder> holders; // By process, then by GPU.
    // False when some processes could not be looked into: other users' need CAP_SYS_PTRACE.
    bool complete = true;
};

// These open no device node and wake no card. With several NVIDIA cards, set their nvidia_minor first.
HolderScan find_holders(std::span<const Gpu> gpus);
HolderScan find_holders(std::span<const Gpu> gpus, std::span<const pid_t> processes);

// Marks the holders for which the GPU has worked between their scan and another, earlier or later.
void mark_busy(std::span<Holder> holders, std::span<const Holder> other_scan);

// What a holder does to its card's sleep.
enum class Grip {
    harmless,   // It has the card open, which does not keep it awake.
    while_busy, // It keeps the card awake whenever it draws, and the driver does not say whether it does.
    keeps_awake,
};
std::string_view to_string(Grip grip);

// What it takes for a card to sleep.
enum class SleepsWhen { idle, closed, unloaded };

Grip grip_of(const Holder& holder, const Gpu& gpu, SleepsWhen sleeps_when);

} // namespace gpurun
