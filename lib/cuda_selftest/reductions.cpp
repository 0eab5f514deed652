// Work that is split over the cards, with the host adding up their parts.

#include "cuda_selftest/reference.h"
#include "cuda_selftest/workloads.h"

#include <deque>
#include <numeric>

namespace gpurun {
namespace {

// One worker's slice of a vector, and its part of the total.
struct Share {
    Share(const Worker& its_worker, size_t begin, size_t end)
        : worker(its_worker), offset(begin), values(worker.context, end - begin), total(worker.context, 2),
          total_on_host(worker.context, 2) {}

    std::span<const uint32_t> slice(const HostWords& vector) const {
        return vector.words().subspan(offset, values.count());
    }

    const Worker& worker;
    size_t offset;
    DeviceWords values;
    DeviceWords total;
    HostWords total_on_host;
};

std::deque<Share> split_over(const Team& team, size_t count) {
    std::deque<Share> shares;
    for (size_t i = 0; i < team.size(); ++i)
        shares.emplace_back(*team[i], count * i / team.size(), count * (i + 1) / team.size());
    return shares;
}

uint64_t gather(const std::deque<Share>& shares) {
    for (const Share& share : shares)
        share.worker.stream.download(share.total_on_host.words(), share.total);
    uint64_t total = 0;
    for (const Share& share : shares) {
        share.worker.stream.finish();
        total += share.total_on_host.words()[0] | uint64_t{share.total_on_host.words()[1]} << 32;
    }
    return total;
}

// Times a job on the first worker alone and then on all, and adds the speed-up to `describe`'s result.
Measured with_scaling(const Team& team, const std::function<double(const Team&)>& seconds_on,
                      const std::function<Measured(double)>& describe) {
    const double alone = seconds_on({team.front()});
    const double together = seconds_on(team);
    Measured measured = describe(together);
    measured.summary += formatted(", {:.2f}x the speed of {} alone", alone / together, team.front()->label);
    measured.figures["speedup"] = alone / together;
    return measured;
}

double time_sum(const Team& team, const HostWords& vector, uint64_t expected) {
    const std::deque<Share> shares = split_over(team, vector.words().size());
    return median_seconds([&] {
        for (const Share& share : shares) {
            share.worker.stream.upload(share.values, share.slice(vector));
            share.worker.sum(share.values, share.total);
        }
        expect_total(gather(shares), expected);
    });
}

constexpr size_t dot_steps = 32;

uint32_t salt_after(uint64_t product) {
    return product ^ product >> 32;
}

// Each step mixes the last product into the left vector, so none can start before the last has ended.
struct DotProblem {
    DotProblem(const Worker& worker, size_t count)
        : left(worker.context, count), right(worker.context, count) {
        fill_with_noise(left.words());
        fill_with_noise(right.words());
        std::vector<uint32_t> current(left.words().begin(), left.words().end());
        uint64_t product = 0;
        for (uint64_t& expected : products) {
            mix_on_cpu(current, salt_after(product));
            expected = product =
                std::inner_product(current.begin(), current.end(), right.words().begin(), uint64_t{0},
                                   std::plus<uint64_t>{}, std::multiplies<uint64_t>{});
        }
    }

    HostWords left;
    HostWords right;
    std::array<uint64_t, dot_steps> products{};
};

double time_dot(const Team& team, const DotProblem& problem) {
    const std::deque<Share> shares = split_over(team, problem.left.words().size());
    std::deque<DeviceWords> rights;
    for (const Share& share : shares)
        share.worker.stream.upload(rights.emplace_back(share.worker.context, share.values.count()),
                                   share.slice(problem.right));

    return median_seconds([&] {
        for (const Share& share : shares)
            share.worker.stream.upload(share.values, share.slice(problem.left));
        uint64_t product = 0;
        for (const uint64_t expected : problem.products) {
            for (size_t i = 0; i < shares.size(); ++i) {
                const Worker& worker = shares[i].worker;
                const DeviceWords& left = shares[i].values;
                worker.mix(worker.stream, left.handle(), left.handle(), left.count(), salt_after(product));
                worker.dot(left, rights[i], shares[i].total);
            }
            product = gather(shares);
            expect_total(product, expected);
        }
    });
}

} // namespace

Measured sum_vector(const Team& team, size_t count) {
    const HostWords vector(team.front()->context, count);
    fill_with_noise(vector.words());
    const uint64_t expected = std::accumulate(vector.words().begin(), vector.words().end(), uint64_t{0});
    const auto describe = [&](double seconds) {
        const double rate = gigabytes_per_second(vector.words().size_bytes(), seconds);
        return Measured{formatted("{:.1f} GB/s from the host", rate), {{"gb_per_s", rate}}};
    };
    return with_scaling(
        team, [&](const Team& workers) { return time_sum(workers, vector, expected); }, describe);
}

Measured iterate_dot_product(const Team& team, size_t count) {
    const DotProblem problem(*team.front(), count / 8);
    const auto describe = [](double seconds) {
        const double step = seconds * 1e6 / dot_steps;
        return Measured{formatted("{:.0f} us a step", step), {{"steps", dot_steps}, {"step_us", step}}};
    };
    return with_scaling(team, [&](const Team& workers) { return time_dot(workers, problem); }, describe);
}

} // namespace gpurun
