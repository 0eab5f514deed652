// Whether kernels really run at the same time. Timestamps cannot say: two kernels that are time-sliced
// also start and end together. So one kernel per worker passes a baton round through the host's memory.
// A hand-over takes about a microsecond between running kernels, and a time slice of milliseconds
// between kernels that take turns; only the former reach the goal within the limit.

#include "cuda_selftest/reference.h"
#include "cuda_selftest/workloads.h"

namespace gpurun {

Measured detect_overlap(const Team& team) {
    constexpr uint32_t goal = 2000;
    constexpr uint64_t limit_ms = 250;
    const HostWords baton(team.front()->context, 1);
    baton.words()[0] = 0;
    for (uint32_t seat = 0; seat < team.size(); ++seat)
        team[seat]->relay(baton, seat, team.size(), goal, limit_ms * 1'000'000);
    finish_all(team);

    // The first runner needs nobody else for its first move.
    const uint32_t moves = baton.words()[0];
    if (moves == 0 || moves > goal)
        throw WrongResult(formatted("the baton moved {} times, which cannot be", moves));
    const char* verdict = "they ran at the same time";
    if (moves < goal)
        verdict = team.front()->context.shares_card_with(team.back()->context)
                      ? "they took turns, as contexts on one card do"
                      : "they took turns: is another program using a card?";
    return {formatted("{} ({} of {} hand-overs within {} ms)", verdict, moves, goal, limit_ms),
            {{"concurrent", moves == goal}, {"hand_overs", moves}}};
}

} // namespace gpurun
