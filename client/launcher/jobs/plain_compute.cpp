// What a launch without a reservation does for compute.

#include "cache/cached_decision.h"
#include "client/launcher/jobs/jobs.h"
#include "client/launcher/jobs/unreserved.h"
#include "client/launcher/jobs/warm_start.h"
#include "ranks/engines.h"

#include <algorithm>

namespace gpurun {
namespace {

// A flag spares the launch an inspection, until something depends on it.
Decision inspected(const Launch& launch) {
    return launch.decision.basis <= Basis::inherited_variables ? decide_for_launch(launch.command)
                                                               : launch.decision;
}

Result<> show_only_named_card(const LaunchOptions& options, ComputeStack stack, Launch& launch) {
    Environment& environment = launch.command.environment;
    auto cards = find_compute_cards(launch.machine, stack, environment, AskDriver::no);
    if (!cards && inspected(launch).compute)
        cards = find_compute_cards(launch.machine, stack, environment, AskDriver::yes);
    const auto narrowed = cards ? narrow_to(*launch.gpu, *cards, environment) : fail(cards.error());
    if (!narrowed) // A mask does not stand in the way of graphics.
        return options.gpu && inspected(launch).compute ? narrowed : Result<>();
    if (options.isolate)
        renumber_for_isolation(cards->visible);
    export_mask(stack, cards->visible, environment);
    return {};
}

bool is_offloaded(const Launch& launch) {
    return launch.on_discrete_card() && launch.machine.hybrid() && !launch.gpu->is_default &&
           launch.decision.basis != Basis::inherited_variables;
}

void order_cards(ComputeStack stack, bool may_compute, Launch& launch) {
    Environment& environment = launch.command.environment;
    auto cards = find_compute_cards(launch.machine, stack, environment, AskDriver::no);
    if (!cards)
        return;
    const auto ordered =
        may_compute ? unreserved_first(launch.machine, *cards, environment, launch.gpu) : std::nullopt;
    if (ordered && inspected(launch).compute) {
        export_mask(stack, *ordered, environment);
        if (launch.decision.basis != Basis::inherited_variables && !launch.gpu->drives_display())
            launch.gpu = launch.machine.find(ordered->front().address);
    } else if (is_offloaded(launch) && stack == ComputeStack::cuda &&
               may_reorder(launch.machine, *cards, environment)) {
        // Interop needs CUDA's first device to be the one that draws.
        std::ranges::stable_sort(cards->visible, {}, [&](const ComputeDevice& device) {
            return device.address != launch.gpu->address;
        });
        export_mask(stack, cards->visible, environment);
    }
}

} // namespace

Result<> steer_compute(const LaunchOptions& options, Launch& launch) {
    const auto stack = launch.gpu != nullptr ? stack_of(*launch.gpu) : std::nullopt;
    const bool may_compute = launch.decision.compute || launch.decision.basis <= Basis::inherited_variables;
    if (!stack || launch.decision.host || options.kind == GpuKind::integrated)
        return {};
    if (options.gpu || (options.isolate && !find_engine_rank(launch.command.environment))) {
        if (auto shown = show_only_named_card(options, *stack, launch); !shown)
            return shown;
    } else if ((may_compute || is_offloaded(launch)) &&
               std::ranges::count(launch.machine.gpus, stack, stack_of) > 1) {
        order_cards(*stack, may_compute, launch);
    }
    if (may_compute && stack == ComputeStack::cuda && !options.dry_run)
        request_warm_start(launch.machine, launch.command.environment,
                           [&] { return inspected(launch).compute; });
    return {};
}

Result<> join_cluster_job(const LaunchOptions& options, Launch& launch) {
    Environment& environment = launch.command.environment;
    const auto engine = find_engine_rank(environment);
    if (!engine)
        return {};
    const auto stack = preferred_stack(launch.machine);
    if (!stack || options.gpu || options.kind == GpuKind::integrated) {
        export_engine_rank(*engine, engine->place, options.gpu ? 1 : 0, environment);
        return {};
    }
    const auto cards = find_compute_cards(launch.machine, *stack, environment, AskDriver::yes);
    if (!cards)
        return fail(cards.error());
    ComputeDevices shown = unreserved_first(launch.machine, *cards, environment).value_or(cards->visible);
    drop_integrated(launch.machine, shown);
    ComputeDevices own = devices_at(cards_of_rank(engine->place, shown.size()), shown);
    if (options.isolate && !own.empty()) {
        own.resize(1);
        renumber_for_isolation(own);
    }

    // A script finds its card by LOCAL_RANK. A compiled program takes the first that it sees.
    const Decision program = inspected(launch);
    const bool sees_only_own = options.isolate || (program.compute && !program.interpreted);
    if (sees_only_own)
        shown = own;
    if (shown != cards->visible)
        export_mask(*stack, shown, environment);
    export_engine_rank(*engine, sees_only_own ? RankPlace{} : engine->place, shown.size(), environment);
    if (const Strings addresses = addresses_of(own); !addresses.empty()) {
        launch.gpu = launch.machine.find(addresses.front());
        environment.set("GPURUN_GPU", join(addresses, ","));
    }
    return {};
}

} // namespace gpurun
