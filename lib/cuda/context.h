#pragma once

// Owners of CUDA's objects. Each makes its context current before a call, so one thread can drive many
// cards. Constructors and operations throw DriverError.

#include "cuda/driver_api.h"

#include <cstdint>
#include <span>

namespace gpurun {

class CudaContext {
public:
    CudaContext(const Cuda& cuda, int ordinal);
    CudaContext(const CudaContext&) = delete;
    ~CudaContext();

    // Makes the context current: context.enter().cuMemAlloc_v2(...).
    const Cuda& enter() const;
    cu::Context handle() const { return handle_; }
    bool shares_card_with(const CudaContext& other) const { return device_ == other.device_; }
    bool can_access(const CudaContext& peer) const;

    // For destructors, which have no way to report that the card has failed.
    template <auto Release, typename Object>
    void release(Object object) const {
        if (cuda_.cuCtxSetCurrent.status(handle_) == 0)
            (cuda_.*Release).status(object);
    }

private:
    const Cuda& cuda_;
    int device_;
    cu::Context handle_ = nullptr;
};

template <typename Object, auto Release>
class ContextOwned {
public:
    ContextOwned(const ContextOwned&) = delete;

    const CudaContext& context() const { return context_; }
    Object handle() const { return handle_; }

protected:
    explicit ContextOwned(const CudaContext& context) : context_(context) {}
    ~ContextOwned() {
        if (handle_ != Object{})
            context_.template release<Release>(handle_);
    }

    const CudaContext& context_;
    Object handle_{};
};

// While it lives, copies between the two contexts may go directly instead of through the host.
class PeerAccess : ContextOwned<cu::Context, &Cuda::cuCtxDisablePeerAccess> {
public:
    PeerAccess(const CudaContext& from, const CudaContext& to);
};

class CudaModule : ContextOwned<cu::Module, &Cuda::cuModuleUnload> {
public:
    CudaModule(const CudaContext& context, const std::string& ptx);
    cu::Kernel kernel(const char* name) const;
};

class DeviceWords : public ContextOwned<cu::Address, &Cuda::cuMemFree_v2> {
public:
    DeviceWords(const CudaContext& context, size_t count);
    uint32_t count() const { return count_; }
    size_t bytes() const { return count_ * sizeof(uint32_t); }

private:
    uint32_t count_;
};

// Page-locked, and mapped into every context.
class HostWords : ContextOwned<void*, &Cuda::cuMemFreeHost> {
public:
    HostWords(const CudaContext& context, size_t count);
    std::span<uint32_t> words() const { return {static_cast<uint32_t*>(handle_), count_}; }
    cu::Address address_in(const CudaContext& context) const;

private:
    size_t count_;
};

class CudaEvent : public ContextOwned<cu::Event, &Cuda::cuEventDestroy_v2> {
public:
    explicit CudaEvent(const CudaContext& context);
};

struct Grid {
    unsigned blocks = 1;
    unsigned threads = 1;
};

// Everything but finish() only queues its work.
class CudaStream : ContextOwned<cu::Stream, &Cuda::cuStreamDestroy_v2> {
public:
    explicit CudaStream(const CudaContext& context);

    void clear(const DeviceWords& words) const;
    void upload(const DeviceWords& to, std::span<const uint32_t> from) const;
    void download(std::span<uint32_t> to, const DeviceWords& from) const;
    // The two are of one size, in any contexts.
    void copy(const DeviceWords& to, const DeviceWords& from) const;
    void record(const CudaEvent& event) const;
    void wait_for(const CudaEvent& event) const;
    void finish() const;

    template <typename... Arguments>
    void launch(cu::Kernel kernel, Grid grid, Arguments... arguments) const {
        std::array<void*, sizeof...(arguments)> parameters{&arguments...};
        context_.enter().cuLaunchKernel(kernel, grid.blocks, 1, 1, grid.threads, 1, 1, 0, handle_,
                                        parameters.data(), nullptr);
    }
};

} // namespace gpurun
