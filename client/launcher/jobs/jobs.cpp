#include "client/launcher/jobs/jobs.h"

#include "base/report.h"
#include "cache/cached_decision.h"
#include "client/launcher/core/exec.h"
#include "client/launcher/isolation/isolation.h"
#include "client/launcher/jobs/job_cards.h"
#include "client/launcher/jobs/warm_start.h"
#include "policy/nesting.h"
#include "policy/steering.h"
#include "ranks/affinity.h"
#include "ranks/ports.h"
#include "supervisor/fresh_start.h"

#include <fcntl.h>
#include <sys/wait.h>

namespace gpurun {
namespace {

// The ranks that gpurun starts itself. Under srun or mpirun they are one part of a larger job.
struct RankGroup {
    unsigned size = 1;
    RankPlace outer;
    Rendezvous rendezvous;
    std::string run_id;
    UniqueFd port_hold;

    RankPlace place_of(unsigned rank) const {
        return {outer.rank * size + rank, outer.world_size * size, rank, size, outer.rank, outer.world_size};
    }
};

// Keeps the job's own descriptors off the numbers of closed standard streams. The program finds them closed.
void plug_closed_streams() {
    for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
        if (fcntl(stream, F_GETFD) < 0)
            open("/dev/null", O_RDWR | O_CLOEXEC);
}

Result<RankGroup> form_group(unsigned size, const std::optional<EngineRank>& engine) {
    if (engine && engine->place.world_size > 1) {
        if (engine->rendezvous.host.empty())
            return fail("ranks on several machines need MASTER_ADDR; set it to the name of the first");
        return RankGroup{size, engine->place, engine->rendezvous, engine->job};
    }
    auto ports = reserve_ports();
    if (!ports)
        return fail(ports.error());
    return RankGroup{.size = size,
                     .rendezvous = {std::string(loopback_address), ports->first},
                     .run_id = formatted("gpurun-{}", getpid()),
                     .port_hold = std::move(ports->hold)};
}

void export_cards(const LaunchOptions& options, const JobCards& cards, Environment& environment) {
    if (cards.devices.empty())
        return;
    ComputeDevices shown = cards.devices;
    if (options.isolate)
        renumber_for_isolation(shown);
    if (options.isolate || !cards.as_inherited)
        export_mask(cards.stack, shown, environment);
    environment.set("GPURUN_GPU", join(addresses_of(shown), ","));
    if (cards.reservation)
        environment.set(job_variable, std::to_string(cards.reservation->grant().id));
    if (options.memory || (cards.reservation && cards.reservation->grant().memory_bytes > 0))
        limit_preallocation(environment);

    // A job that also draws does so on its first card.
    if (const Gpu* gpu = cards.machine.find(shown.front().address);
        gpu != nullptr && cards.machine.hybrid() && !gpu->render_node().empty()) {
        remove_offload(environment);
        clear_obstacles(*gpu, true, environment);
        const Environment unsteered = environment;
        steer_graphics(cards.machine, *gpu, {.requested = true}, environment);
        remember_steering(unsteered, environment);
    }
}

Command command_of_rank(Command command, const RankGroup& group, unsigned rank, size_t cards) {
    const RankPlace place = group.place_of(rank);
    export_rank(place, group.rendezvous, command.environment);
    export_torchrun_extras(place, group.run_id, command.environment);
    export_rank_cards(place, cards, command.environment);
    return command;
}

void bind_near_cards(const JobCards& cards, const RankPlace& place) {
    Strings directories;
    for (const size_t position : cards_of_rank(place, cards.devices.size()))
        if (const Gpu* gpu = cards.machine.find(cards.devices[position].address))
            directories.push_back(gpu->sysfs_path);
    bind_near(directories);
}

int conclude(const JobOutcome& outcome, const RankGroup* group) {
    const int status = outcome.wait_status;
    if (outcome.cancelled) {
        report("the job was cancelled");
        return status != 0 ? shell_status(status) : 128 + SIGTERM;
    }
    if (outcome.failed_rank < 0 || group == nullptr)
        return imitate_exit(status);
    if (shell_status(status) != 128 + SIGPIPE)
        report("rank {} {}", group->place_of(outcome.failed_rank).rank,
               WIFSIGNALED(status)
                   ? formatted("was killed by signal {} ({})", WTERMSIG(status), strsignal(WTERMSIG(status)))
                   : formatted("exited with status {}", WEXITSTATUS(status)));
    return shell_status(status);
}

Result<int> start(const LaunchOptions& options, const Command& command, const JobCards& cards,
                  const RankGroup* group) {
    if (group == nullptr && !cards.reservation)
        return exec_command(command);
    const auto exec_rank = [&](unsigned rank) {
        if (cards.reservation)
            bind_near_cards(cards, group != nullptr ? group->place_of(rank) : RankPlace{});
        return exec_command(group != nullptr ? command_of_rank(command, *group, rank, cards.devices.size())
                                             : command);
    };
    const auto outcome = supervise({.ranks = group != nullptr ? group->size : 1,
                                    .first_rank = group != nullptr ? group->place_of(0).rank : 0,
                                    .tag_output = options.tag_output,
                                    .exec_rank = exec_rank,
                                    .tenancy = cards.reservation.get()});
    if (!outcome)
        return fail(outcome.error());
    return conclude(*outcome, group);
}

} // namespace

Result<int> run_job(const LaunchOptions& options, Command command) {
    plug_closed_streams();
    if (auto left = options.dry_run ? Result<>() : leave_inherited_children(); !left)
        return fail(left.error());
    const auto engine = find_engine_rank(command.environment);
    const auto cards = obtain_cards(options, command, engine);
    if (!cards)
        return fail(cards.error());
    const size_t count = cards->devices.size();
    export_cards(options, *cards, command.environment);

    std::optional<RankGroup> group;
    if (options.ranks || options.per_gpu) {
        auto formed = form_group(options.ranks.value_or(count), engine);
        if (!formed)
            return fail(formed.error());
        group = std::move(*formed);
    } else if (engine) {
        export_engine_rank(*engine, RankPlace{}, count, command.environment);
    } else if (cards->reservation && command.environment.get("LOCAL_RANK")) {
        // Inside another launcher's rank, whose ordinals count cards that are now hidden.
        command.environment.set("LOCAL_RANK", "0");
        export_rank_cards({}, count, command.environment);
    }

    const Strings addresses = addresses_of(cards->devices);
    if (options.verbose || options.dry_run)
        report("{}: {} on {}", command.argv.front(),
               group ? formatted("{} rank{}", group->size, group->size == 1 ? "" : "s") : "one process",
               addresses.empty() ? "no GPU" : join(addresses, ", "));
    if (options.dry_run) {
        for (unsigned rank = 0; rank < (group ? group->size : 1); ++rank)
            print_command(group ? command_of_rank(command, *group, rank, count) : command);
        return 0;
    }
    if (!cards->reservation)
        request_warm_start(cards->machine, command.environment,
                           [&] { return decide_for_launch(command).compute; });
    if (auto isolated = options.isolate ? isolate_to(addresses, command) : Result<>(); !isolated)
        return fail(isolated.error());
    return start(options, command, *cards, group ? &*group : nullptr);
}

} // namespace gpurun
