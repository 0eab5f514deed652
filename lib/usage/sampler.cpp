#include "usage/sampler.h"

#include "base/files.h"
#include "holders/processes.h"

#include <sys/stat.h>

#include <algorithm>
#include <set>

namespace gpurun {
namespace {

using namespace std::chrono_literals;

// Reading descriptors is most of a sample's cost, and a process that has hardly run has not drawn.
constexpr auto cpu_time_worth_a_look = 5ms;
constexpr double saturating_load = 0.8; // The compositor takes some of the rest.
// What saturates an integrated GPU is a light load for a fast card.
constexpr double working_load = 0.1;
constexpr double working_cpu_share = 0.01;

bool is_own_process(pid_t pid) {
    struct stat directory{};
    return stat(formatted("/proc/{}", pid).c_str(), &directory) == 0 && directory.st_uid == geteuid();
}

// Far cheaper than /proc/PID/stat.
std::optional<std::chrono::nanoseconds> cpu_time_of(pid_t pid) {
    clockid_t clock = 0;
    timespec time{};
    if (clock_getcpuclockid(pid, &clock) != 0 || clock_gettime(clock, &time) != 0)
        return std::nullopt;
    return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

// cuInit, with which programs look for a card, only opens this node; a context also maps it. NVML would
// know too, but it wakes every card.
bool has_cuda_context(const Holder& holder) {
    constexpr std::string_view node = "/dev/nvidia-uvm";
    return std::ranges::contains(holder.nodes, node) &&
           read_file(formatted("/proc/{}/maps", holder.pid)).value_or("").contains(node);
}

// Reading xe's fdinfo restarts a card's idle timer. That is nothing to an integrated GPU that is awake, but
// a discrete one is read only where find_holders() has found it harmless.
EngineCounters read_engines(const Holder& holder, const Gpu& gpu) {
    EngineCounters counters;
    if (gpu.kind == GpuKind::integrated || holder.engine_ns)
        for (const std::string& descriptor : holder.drm_descriptors)
            add_engine_counters(counters,
                                read_attribute(formatted("/proc/{}/fdinfo/{}", holder.pid, descriptor)),
                                Clock::now().time_since_epoch());
    return counters;
}

// Replaces `engines` with a new reading. Where the driver tells no load, the process's CPU time stands in.
std::optional<Use> use_of(const Holder& holder, const Gpu& gpu, bool cpu_works, EngineCounters& engines) {
    if (gpu.power.asleep())
        return std::nullopt;
    const EngineCounters before = std::exchange(engines, read_engines(holder, gpu));
    const double load = engine_load(before, engines);
    if (gpu.kind == GpuKind::integrated)
        return load >= saturating_load ? std::optional(Use::saturates_integrated) : std::nullopt;
    if (cpu_works && has_cuda_context(holder))
        return Use::cuda;
    if (engines.empty() ? cpu_works && holder.uses_gpu() : load >= working_load)
        return Use::works_discrete;
    return std::nullopt;
}

} // namespace

std::map<pid_t, std::chrono::nanoseconds> Sampler::find_active() {
    std::map<pid_t, Process> living;
    std::map<pid_t, std::chrono::nanoseconds> active;
    for (const pid_t pid : all_processes()) {
        const auto cpu_time = cpu_time_of(pid);
        if (!cpu_time)
            continue;
        if (auto known = processes_.extract(pid); known && known.mapped().cpu_time <= *cpu_time)
            living.insert(std::move(known));
        Process& process = living[pid];
        if (*cpu_time - process.cpu_time < cpu_time_worth_a_look &&
            std::ranges::none_of(process.streaks, &Streak::under_way))
            continue;
        if (is_own_process(pid))
            active[pid] = *cpu_time;
        else
            process = {.cpu_time = *cpu_time};
    }
    processes_ = std::move(living);
    return active;
}

std::vector<SustainedUse> Sampler::sample(const Snapshot& machine, Duration sustained, Duration repeat) {
    const Clock::time_point now = Clock::now();
    const Clock::duration step = now - std::exchange(sampled_, now);
    const auto active = find_active();
    std::vector<pid_t> pids;
    pids.reserve(active.size());
    for (const auto& each : active)
        pids.push_back(each.first);
    const std::vector<Holder> holders = find_holders(machine.gpus, pids).holders;

    std::vector<SustainedUse> found;
    for (const auto& [pid, cpu_time] : active) {
        Process& process = processes_[pid];
        const bool seen_before = process.looked != Clock::time_point();
        const bool cpu_works =
            seen_before && cpu_time - process.cpu_time >= (now - process.looked) * working_cpu_share;
        process.looked = now;
        process.cpu_time = cpu_time;

        std::set<std::optional<Use>> uses;
        for (const Holder& holder : holders)
            if (holder.pid == pid)
                uses.insert(
                    use_of(holder, *machine.find(holder.gpu), cpu_works, process.engines[holder.gpu]));
        for (size_t kind = 0; kind < kinds_of_use; ++kind) {
            const auto use = static_cast<Use>(kind);
            if (process.streaks[kind].advance(uses.contains(use), step, sustained) &&
                now >= process.quiet_until[kind]) {
                process.quiet_until[kind] = now + repeat;
                found.push_back({pid, use});
            }
        }
    }
    return found;
}

} // namespace gpurun
