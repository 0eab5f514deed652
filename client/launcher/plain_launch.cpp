#include "client/launcher/plain_launch.h"

#include "base/paths.h"
#include "base/report.h"
#include "cache/cached_decision.h"
#include "client/launcher/core/exec.h"
#include "client/launcher/core/lease.h"
#include "client/launcher/isolation/isolation.h"
#include "client/launcher/jobs/jobs.h"
#include "machine/discover.h"
#include "machine/egl_vendors.h"
#include "machine/nvidia.h"
#include "policy/choice.h"
#include "policy/nesting.h"
#include "policy/steering.h"

#include <algorithm>

namespace gpurun {
namespace {

// What the user chose stands, but it still matters whether the program computes or runs in a sandbox.
Decision decide(const LaunchOptions& options, const Command& command) {
    Decision found = decide_for_launch(command);
    const auto chosen = [&](Verdict verdict, Basis basis, const std::string& reason) {
        return Decision{.verdict = verdict,
                        .basis = basis,
                        .compute = found.compute && verdict == Verdict::discrete,
                        .sandboxed = found.sandboxed,
                        .reasons = {reason},
                        .warnings = found.warnings};
    };
    if (options.names_gpu())
        return chosen(options.kind == GpuKind::integrated ? Verdict::integrated : Verdict::discrete,
                      Basis::flag, "You asked for it.");
    if (const Strings inherited = inherited_offload(command.environment); !inherited.empty())
        return chosen(Verdict::discrete, Basis::inherited_variables,
                      formatted("The environment has {}.", join(inherited, " ")));
    return found;
}

Result<const Gpu*> pick_gpu(const LaunchOptions& options, Launch& launch) {
    if (options.gpu && lowercase(*options.gpu).starts_with("gpu-"))
        identify_nvidia_gpus(launch.machine, runtime_directory(launch.command.environment));
    if (options.gpu)
        return require_gpu(launch.machine, *options.gpu);
    if (options.kind)
        return require_gpu(launch.machine, *options.kind, launch.decision.compute);
    if (launch.decision.basis == Basis::inherited_variables)
        return inherited_gpu(launch.machine, launch.command.environment);
    return choose_gpu(launch.machine, launch.decision);
}

bool needs_nvidia_brought_up(const Launch& launch) {
    if (launch.on_discrete_card())
        return launch.gpu->uses_nvidia_driver() &&
               must_request_nvidia_driver(launch.machine, launch.decision.compute,
                                          launch.command.environment);
    const bool wants_card = launch.decision.verdict == Verdict::discrete && !launch.decision.host &&
                            !(launch.requested() && launch.gpu != nullptr);
    return wants_card && std::ranges::any_of(launch.machine.gpus, [](const Gpu& gpu) {
               return gpu.vendor_id == vendor_nvidia && gpu.driver.empty();
           });
}

Result<> place(const LaunchOptions& options, Launch& launch) {
    auto gpu = pick_gpu(options, launch);
    launch.gpu = gpu.value_or(nullptr);
    if (!options.dry_run && needs_nvidia_brought_up(launch)) {
        // A failure is not final: with the driver bound, NVIDIA's libraries make missing nodes themselves.
        const auto loaded = request_nvidia_driver(launch.command.environment, launch.requested());
        if (!loaded && options.verbose)
            report_line(loaded.error().message);
        launch.machine = discover_gpus();
        gpu = pick_gpu(options, launch);
        launch.gpu = gpu.value_or(nullptr);
        if (!gpu && !loaded)
            return fail("{} ({})", gpu.error().message, loaded.error().message);
    }
    if (!gpu)
        return fail(gpu.error());
    if (launch.requested() && launch.gpu->power.status == "error")
        return fail("GPU {} failed to wake; 'gpurunctl doctor' may say why", launch.gpu->address);
    return {};
}

void steer(Launch& launch) {
    Environment& environment = launch.command.environment;
    const Decision& decision = launch.decision;
    if (launch.gpu == nullptr || decision.host || decision.basis == Basis::inherited_variables)
        return;
    const bool is_users_choice = decision.basis <= Basis::system_rule;
    Steering steering{.requested = launch.requested(),
                      .mask_idle_cards = decision.light || (is_users_choice && !decision.compute)};
    if (steering.mask_idle_cards && !decision.sandboxed && launch.gpu->kind == GpuKind::integrated &&
        launch.machine.hybrid())
        steering.egl_vendors = egl_vendors(environment);
    steer_graphics(launch.machine, *launch.gpu, steering, environment);
}

void describe(const Launch& launch) {
    const std::string place = launch.gpu == nullptr
                                  ? "no GPU to choose"
                                  : formatted("GPU {} ({}, {})", launch.gpu->index, launch.gpu->address,
                                              to_string(launch.gpu->kind));
    report("{}: {}. {}", launch.command.argv.front(), place,
           launch.decision.reasons.empty() ? "" : launch.decision.reasons.front());
}

} // namespace

Result<int> run_plain(const LaunchOptions& options, Command command) {
    Launch launch{.command = std::move(command), .machine = discover_gpus()};
    Environment& environment = launch.command.environment;
    launch.decision = decide(options, launch.command);
    for (const std::string& warning : launch.decision.warnings)
        report_line(warning);
    if (auto placed = place(options, launch); !placed)
        return fail(placed.error());

    // What is cleared here stays cleared for a nested gpurun.
    if (launch.requested())
        remove_offload(environment);
    if (launch.requested() || (launch.on_discrete_card() && !launch.gpu->is_default))
        clear_obstacles(*launch.gpu, launch.requested(), environment);
    const Environment unsteered = environment;
    if (auto steered = steer_compute(options, launch); !steered)
        return fail(steered.error());
    steer(launch);
    remember_steering(unsteered, environment);
    if (launch.gpu != nullptr)
        environment.set("GPURUN_GPU", launch.gpu->address);
    if (auto joined = join_cluster_job(options, launch); !joined)
        return fail(joined.error());

    if (options.verbose || options.dry_run)
        describe(launch);
    if (options.dry_run) {
        print_command(launch.command);
        return 0;
    }
    if (launch.on_discrete_card())
        if (const auto leased = take_lease(*launch.gpu, launch.command); !leased && options.verbose)
            report("starting without a lease: {}", leased.error().message);
    if (options.isolate)
        if (auto isolated =
                isolate_to(launch.gpu != nullptr ? Strings{launch.gpu->address} : Strings{}, launch.command);
            !isolated)
            return fail(isolated.error());
    return exec_command(launch.command);
}

} // namespace gpurun
