// Moving bytes: between host and card, in place in the host's memory, and from card to card.

#include "cuda_selftest/reference.h"
#include "cuda_selftest/workloads.h"

#include <algorithm>

namespace gpurun {
namespace {

// Noise to send, and a place for what comes back. A check wipes what it has read, so that the next one
// cannot pass on an earlier copy.
struct RoundTrip {
    RoundTrip(const Worker& worker, size_t count)
        : sent(worker.context, count), received(worker.context, count) {
        fill_with_noise(sent.words());
        std::ranges::fill(received.words(), 0);
    }

    void expect_received(std::span<const uint32_t> expected) const {
        expect_words(received.words(), expected);
        std::ranges::fill(received.words(), 0);
    }

    void expect_on(const Worker& worker, const DeviceWords& words) const {
        worker.stream.download(received.words(), words);
        worker.stream.clear(words);
        worker.stream.finish();
        expect_received(sent.words());
    }

    HostWords sent;
    HostWords received;
};

// In GB/s. Copies are queued back to back, so that the time to start and finish one hardly counts.
double copy_rate(const Worker& worker, size_t bytes, const std::function<void()>& copy,
                 const std::function<void()>& check) {
    constexpr size_t copies = 4;
    const auto run = [&] {
        for (size_t i = 0; i < copies; ++i)
            copy();
        worker.stream.finish();
    };
    return gigabytes_per_second(copies * bytes, median_seconds(run, check));
}

double peer_rate(const Worker& from, const Worker& to, size_t count) {
    const RoundTrip trip(from, count);
    const DeviceWords source(from.context, count);
    const DeviceWords target(to.context, count);
    from.stream.upload(source, trip.sent.words());
    to.stream.clear(target);
    finish_all({&from, &to});
    return copy_rate(
        from, source.bytes(), [&] { from.stream.copy(target, source); }, [&] { trip.expect_on(to, target); });
}

Measured peer_figures(double rate, const std::string& route, std::string_view words) {
    return {formatted("{:.1f} GB/s {}", rate, words), {{"gb_per_s", rate}, {"route", route}}};
}

} // namespace

Measured copy_with_host(const Worker& worker, size_t count) {
    const RoundTrip trip(worker, count);
    const DeviceWords words(worker.context, count);
    const double up = copy_rate(
        worker, words.bytes(), [&] { worker.stream.upload(words, trip.sent.words()); },
        [&] { trip.expect_on(worker, words); });
    worker.stream.upload(words, trip.sent.words());
    const double down = copy_rate(
        worker, words.bytes(), [&] { worker.stream.download(trip.received.words(), words); },
        [&] { trip.expect_received(trip.sent.words()); });
    return {formatted("{:.1f} GB/s to the card, {:.1f} GB/s back", up, down),
            {{"to_device_gb_per_s", up}, {"to_host_gb_per_s", down}}};
}

Measured use_host_memory(const Worker& worker, size_t count) {
    constexpr uint32_t salt = 1;
    const RoundTrip trip(worker, count);
    const std::vector<uint32_t> expected = mixed_on_cpu(trip.sent.words(), salt);
    const auto run = [&] {
        worker.mix(worker.stream, trip.received.address_in(worker.context),
                   trip.sent.address_in(worker.context), count, salt);
        worker.stream.finish();
    };
    const double seconds = median_seconds(run, [&] { trip.expect_received(expected); });
    const double rate = gigabytes_per_second(trip.sent.words().size_bytes(), seconds);
    return {formatted("{:.1f} GB/s each way", rate), {{"gb_per_s", rate}}};
}

Measured copy_to_peer(const Worker& from, const Worker& to, size_t count, DirectRoutes& proven) {
    if (from.context.shares_card_with(to.context))
        return peer_figures(peer_rate(from, to, count), "same-card", "within the card");
    if (!from.context.can_access(to.context) || !to.context.can_access(from.context))
        return peer_figures(peer_rate(from, to, count), "host", "through the host (no peer access)");
    try {
        const PeerAccess forward(from.context, to.context);
        const PeerAccess back(to.context, from.context);
        const double rate = peer_rate(from, to, count);
        proven.emplace(&from, &to);
        return peer_figures(rate, "direct", "directly");
    } catch (const WrongResult& direct) {
        throw WrongResult(
            formatted("peer access is advertised but loses data: {}. Through the host it arrives whole, "
                      "at {:.1f} GB/s. Check the IOMMU and PCIe ACS; until then set NCCL_P2P_DISABLE=1",
                      direct.what(), peer_rate(from, to, count)));
    }
}

} // namespace gpurun
