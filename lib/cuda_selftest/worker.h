#pragma once

#include "cuda/context.h"

#include <string>
#include <vector>

namespace gpurun {

// A context with the self-test's kernels, which kernels.ptx describes.
class Worker {
public:
    Worker(const Cuda& cuda, int its_ordinal, std::string its_label);

    // `total` is two words.
    void sum(const DeviceWords& values, const DeviceWords& total) const;
    void dot(const DeviceWords& left, const DeviceWords& right, const DeviceWords& total) const;
    void mix(const CudaStream& on, cu::Address to, cu::Address from, uint32_t count, uint32_t salt) const;
    void relay(const HostWords& baton, uint32_t seat, uint32_t runners, uint32_t goal,
               uint64_t limit_ns) const;

    const int ordinal;
    std::string label;
    const CudaContext context;
    const CudaStream stream;

private:
    const CudaModule module_;
    cu::Kernel sum_ = module_.kernel("gpurun_sum");
    cu::Kernel dot_ = module_.kernel("gpurun_dot");
    cu::Kernel mix_ = module_.kernel("gpurun_mix");
    cu::Kernel relay_ = module_.kernel("gpurun_relay");
};

using Team = std::vector<const Worker*>;

void finish_all(const Team& team);

} // namespace gpurun
