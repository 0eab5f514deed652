#include "cuda_selftest/worker.h"

namespace gpurun {

extern const std::string_view selftest_ptx;

namespace {

constexpr Grid wide_grid{.blocks = 256, .threads = 256};

} // namespace

Worker::Worker(const Cuda& cuda, int its_ordinal, std::string its_label)
    : ordinal(its_ordinal), label(std::move(its_label)), context(cuda, ordinal), stream(context),
      module_(context, std::string(selftest_ptx)) {}

void Worker::sum(const DeviceWords& values, const DeviceWords& total) const {
    stream.clear(total);
    stream.launch(sum_, wide_grid, values.handle(), values.count(), total.handle());
}

void Worker::dot(const DeviceWords& left, const DeviceWords& right, const DeviceWords& total) const {
    stream.clear(total);
    stream.launch(dot_, wide_grid, left.handle(), right.handle(), left.count(), total.handle());
}

void Worker::mix(const CudaStream& on, cu::Address to, cu::Address from, uint32_t count,
                 uint32_t salt) const {
    on.launch(mix_, wide_grid, to, from, count, salt);
}

void Worker::relay(const HostWords& baton, uint32_t seat, uint32_t runners, uint32_t goal,
                   uint64_t limit_ns) const {
    stream.launch(relay_, Grid{}, baton.address_in(context), seat, runners, goal, limit_ns);
}

void finish_all(const Team& team) {
    for (const Worker* worker : team)
        worker->stream.finish();
}

} // namespace gpurun
