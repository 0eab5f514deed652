// Chunks flow from the host through every card and back. Each card has two lanes, so that one chunk can
// arrive while another is worked on. Only events order the work: the host waits once, at the end.

#include "cuda_selftest/reference.h"
#include "cuda_selftest/workloads.h"

#include <algorithm>
#include <deque>

namespace gpurun {
namespace {

constexpr size_t chunks = 16;

struct Lane {
    Lane(const Worker& its_worker, size_t count)
        : worker(its_worker), buffer(worker.context, count), filled(worker.context), mixed(worker.context),
          stream(worker.context) {}

    const Worker& worker;
    DeviceWords buffer;
    CudaEvent filled; // It has its chunk, so the card before it may reuse its own buffer.
    CudaEvent mixed;
    CudaStream stream;
};

// One lane of every card.
using Track = std::deque<Lane>;

uint32_t salt_of_stage(size_t stage) {
    return stage + 1;
}

void send_down(const Track& track, std::span<const uint32_t> input, std::span<uint32_t> output) {
    for (size_t stage = 0; stage < track.size(); ++stage) {
        const Lane& lane = track[stage];
        if (stage + 1 < track.size())
            lane.stream.wait_for(track[stage + 1].filled);
        if (stage == 0) {
            lane.stream.upload(lane.buffer, input);
        } else {
            lane.stream.wait_for(track[stage - 1].mixed);
            lane.stream.copy(lane.buffer, track[stage - 1].buffer);
        }
        lane.stream.record(lane.filled);
        lane.worker.mix(lane.stream, lane.buffer.handle(), lane.buffer.handle(), lane.buffer.count(),
                        salt_of_stage(stage));
        lane.stream.record(lane.mixed);
    }
    track.back().stream.download(output, track.back().buffer);
}

// Between neighbours whose direct copies were not proven both ways, the driver goes through the host.
std::deque<PeerAccess> connect_neighbours(const Team& team, const DirectRoutes& proven) {
    std::deque<PeerAccess> access;
    for (size_t i = 1; i < team.size(); ++i) {
        if (proven.contains({team[i - 1], team[i]}) && proven.contains({team[i], team[i - 1]})) {
            access.emplace_back(team[i - 1]->context, team[i]->context);
            access.emplace_back(team[i]->context, team[i - 1]->context);
        }
    }
    return access;
}

} // namespace

Measured run_pipeline(const Team& team, size_t count, const DirectRoutes& proven) {
    const size_t chunk = count / chunks;
    const HostWords input(team.front()->context, chunk * chunks);
    const HostWords output(team.back()->context, chunk * chunks);
    fill_with_noise(input.words());
    std::vector<uint32_t> expected(input.words().begin(), input.words().end());
    for (size_t stage = 0; stage < team.size(); ++stage)
        mix_on_cpu(expected, salt_of_stage(stage));

    const std::deque<PeerAccess> access = connect_neighbours(team, proven);
    std::array<Track, 2> tracks;
    for (Track& track : tracks)
        for (const Worker* worker : team)
            track.emplace_back(*worker, chunk);

    const auto run = [&] {
        for (size_t i = 0; i < chunks; ++i)
            send_down(tracks[i % 2], input.words().subspan(i * chunk, chunk),
                      output.words().subspan(i * chunk, chunk));
        for (const Track& track : tracks)
            track.back().stream.finish();
    };
    const auto check = [&] {
        expect_words(output.words(), expected);
        std::ranges::fill(output.words(), 0);
    };
    const double rate = gigabytes_per_second(input.words().size_bytes(), median_seconds(run, check));
    const size_t direct = access.size() / 2;
    return {formatted("{:.1f} GB/s through {} stages, {} of {} hops by peer access", rate, team.size(),
                      direct, team.size() - 1),
            {{"gb_per_s", rate}, {"stages", team.size()}, {"direct_hops", direct}}};
}

} // namespace gpurun
