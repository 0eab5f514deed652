#include "client/launcher/jobs/job_cards.h"

#include "base/paths.h"
#include "claims/card_lock.h"
#include "client/launcher/core/lease.h"
#include "client/launcher/jobs/unqueued.h"
#include "client/launcher/jobs/unreserved.h"
#include "jobs/lineage.h"
#include "machine/discover.h"
#include "machine/nvidia.h"
#include "policy/choice.h"
#include "scheduling/placement.h"

#include <algorithm>

namespace gpurun {
namespace {

bool reserves(const LaunchOptions& options) {
    return options.gpus || options.all_gpus || options.memory || options.per_gpu;
}

Snapshot discover_for_job(const LaunchOptions& options, const Environment& environment) {
    Snapshot machine = discover_gpus();
    const bool has_nvidia = std::ranges::any_of(machine.gpus, [](const Gpu& gpu) {
        return gpu.vendor_id == vendor_nvidia && (gpu.driver.empty() || gpu.uses_nvidia_driver());
    });
    // A failure is not final: with the driver bound, NVIDIA's libraries make missing nodes themselves.
    if (has_nvidia && !options.dry_run && must_request_nvidia_driver(machine, true, environment)) {
        std::ignore = request_nvidia_driver(environment, true);
        machine = discover_gpus();
    }
    return machine;
}

Result<ComputeCards> named_card(const std::string& id, Snapshot& machine, const Environment& environment) {
    identify_nvidia_gpus(machine, runtime_directory(environment));
    const auto gpu = require_gpu(machine, id);
    if (!gpu)
        return fail(gpu.error());
    const auto stack = stack_of(**gpu);
    if (!stack)
        return fail("GPU {} ({}) cannot run jobs: its driver, {}, has no CUDA, ROCm or Level Zero",
                    (*gpu)->index, (*gpu)->address, (*gpu)->driver);
    auto cards = find_compute_cards(machine, *stack, environment, AskDriver::yes);
    if (auto narrowed = cards ? narrow_to(**gpu, *cards, environment) : Result<>(); !narrowed)
        return fail(narrowed.error());
    return cards;
}

Result<ComputeCards> cards_on_offer(const LaunchOptions& options, Snapshot& machine,
                                    const Environment& environment) {
    if (options.gpu)
        return named_card(*options.gpu, machine, environment);
    const auto stack = preferred_stack(machine);
    if (!stack && !reserves(options) && !options.kind)
        return ComputeCards{};
    if (!stack) {
        const auto best = require_gpu(machine, GpuKind::discrete);
        return best ? named_card((*best)->address, machine, environment) : fail(best.error());
    }
    auto cards = find_compute_cards(machine, *stack, environment, AskDriver::yes);
    if (cards)
        drop_integrated(machine, cards->visible);
    return cards;
}

Demand demand_of(const LaunchOptions& options, const ComputeDevices& allowed) {
    Demand demand{.count = options.gpus.value_or(options.all_gpus || options.per_gpu ? 0 : 1),
                  .memory_bytes = round_up_to_mib(options.memory.value_or(0))};
    for (const ComputeDevice& device : allowed)
        demand.allowed.push_back(device.address.empty() ? device.uuid : device.address);
    return demand;
}

Result<> check_count(const LaunchOptions& options, size_t needed, const ComputeCards& cards,
                     const Environment& environment) {
    if (cards.visible.size() >= needed)
        return {};
    std::string limit = "this machine offers";
    if (options.gpu)
        limit = "--gpu names";
    else if (const auto outer = environment.get(job_variable))
        limit = formatted("job {}, which this one is part of, has", *outer);
    else if (const Strings masks = inherited_masks(cards.stack, environment); !masks.empty())
        limit = join(masks, " ") + " leaves";
    return fail("cannot reserve {}: {} {}", describe_demand(needed, 0), limit,
                cards.visible.empty() ? "none" : formatted("only {}", cards.visible.size()));
}

// Slurm may show each task only its own cards, or all of the node's.
ComputeDevices share_of_task(const ComputeDevices& visible, const std::optional<EngineRank>& engine,
                             size_t count) {
    if (!engine || visible.size() < count * engine->place.local_size)
        return visible;
    return devices_at(cards_of_rank(engine->place, visible.size()), visible);
}

Gang gang_of(const std::optional<EngineRank>& engine) {
    if (!engine || engine->place.local_size < 2)
        return {};
    // Hydra does not name its jobs, but their ranks descend from one proxy.
    return {engine->job.empty() ? std::to_string(nearest_ancestor_without("PMI_RANK")) : engine->job,
            engine->place.local_size, engine->place.local_rank};
}

ComputeDevices granted_devices(const Grant& grant, const ComputeDevices& installed) {
    ComputeDevices devices;
    for (const GrantedSlot& slot : grant.slots) {
        ComputeDevice& device = devices.emplace_back(ComputeDevice{slot.address, slot.uuid});
        bool certain = slot.instance == 0;
        for (const ComputeDevice& card : installed) {
            if (card.address == slot.address && device.uuid.empty())
                device.uuid = card.uuid;
            if (card.address == slot.address && (certain || device.uuid.empty()))
                device.ordinal = card.ordinal;
            certain &= !std::ranges::contains(grant.irregular, card.address);
        }
    }
    return devices;
}

} // namespace

Result<JobCards> obtain_cards(const LaunchOptions& options, const Command& command,
                              const std::optional<EngineRank>& engine) {
    if (options.memory == 0U)
        return fail("--mem 0 reserves nothing; give the memory that the job needs on each card, such as 8G");
    const Environment& environment = command.environment;
    JobCards job{.machine = discover_for_job(options, environment)};
    const auto cards = cards_on_offer(options, job.machine, environment);
    if (!cards)
        return fail(cards.error());
    job.stack = cards->stack;
    if (!reserves(options)) {
        const auto reordered = unreserved_first(job.machine, *cards, environment);
        job.devices = reordered.value_or(cards->visible);
        job.as_inherited = !reordered && !options.gpu && job.stack == ComputeStack::cuda;
        return job;
    }

    const Demand demand = demand_of(options, cards->visible);
    const size_t count = demand.count > 0 ? demand.count : std::max<size_t>(cards->visible.size(), 1);
    // mpirun's ranks each ask for their own, and none can finish before all have started.
    const bool side_by_side = engine && !options.memory && !inside_slurm(environment);
    const size_t needed = side_by_side ? count * engine->place.local_size : count;
    if (auto enough = check_count(options, needed, *cards, environment); !enough)
        return fail(enough.error());

    if (options.dry_run) {
        job.devices = preview_choice(job.machine, cards->visible, demand);
    } else if (inside_slurm(environment)) {
        auto claimed = claim_at_once(job.machine, share_of_task(cards->visible, engine, count), demand);
        if (!claimed)
            return fail(claimed.error());
        job.devices = std::move(*claimed);
    } else {
        job.reservation = std::make_unique<Reservation>(
            environment, JobRequest{.demand = demand,
                                    .command = shell_join(command.argv).substr(0, longest_command_shown),
                                    .pipes = pipe_ends_of(getpid()),
                                    .gang = gang_of(engine),
                                    .since = current_ticket(),
                                    .may_wait = !options.no_wait});
        if (auto acquired = job.reservation->acquire(options.timeout); !acquired)
            return fail(acquired.error());
        job.devices = granted_devices(job.reservation->grant(), cards->installed);
    }
    return job;
}

} // namespace gpurun
