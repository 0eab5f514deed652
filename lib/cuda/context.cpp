#include "cuda/context.h"

namespace gpurun {

CudaContext::CudaContext(const Cuda& cuda, int ordinal) : cuda_(cuda), device_(cuda.device(ordinal)) {
    cuda.cuCtxCreate_v2(&handle_, cu::context_map_host, device_);
}

CudaContext::~CudaContext() {
    cuda_.cuCtxDestroy_v2.status(handle_);
}

const Cuda& CudaContext::enter() const {
    cuda_.cuCtxSetCurrent(handle_);
    return cuda_;
}

bool CudaContext::can_access(const CudaContext& peer) const {
    int can = 0;
    if (!shares_card_with(peer))
        cuda_.cuDeviceCanAccessPeer(&can, device_, peer.device_);
    return can != 0;
}

PeerAccess::PeerAccess(const CudaContext& from, const CudaContext& to) : ContextOwned(from) {
    from.enter().cuCtxEnablePeerAccess(to.handle(), 0);
    handle_ = to.handle();
}

CudaModule::CudaModule(const CudaContext& context, const std::string& ptx) : ContextOwned(context) {
    context.enter().cuModuleLoadData(&handle_, ptx.c_str());
}

cu::Kernel CudaModule::kernel(const char* name) const {
    cu::Kernel found = nullptr;
    context_.enter().cuModuleGetFunction(&found, handle_, name);
    return found;
}

DeviceWords::DeviceWords(const CudaContext& context, size_t count) : ContextOwned(context), count_(count) {
    context.enter().cuMemAlloc_v2(&handle_, bytes());
}

HostWords::HostWords(const CudaContext& context, size_t count) : ContextOwned(context), count_(count) {
    context.enter().cuMemHostAlloc(&handle_, count * sizeof(uint32_t),
                                   cu::host_portable | cu::host_device_map);
}

cu::Address HostWords::address_in(const CudaContext& context) const {
    cu::Address address = 0;
    context.enter().cuMemHostGetDevicePointer_v2(&address, handle_, 0);
    return address;
}

CudaEvent::CudaEvent(const CudaContext& context) : ContextOwned(context) {
    context.enter().cuEventCreate(&handle_, cu::event_without_timing);
}

CudaStream::CudaStream(const CudaContext& context) : ContextOwned(context) {
    context.enter().cuStreamCreate(&handle_, cu::stream_non_blocking);
}

void CudaStream::clear(const DeviceWords& words) const {
    context_.enter().cuMemsetD32Async(words.handle(), 0, words.count(), handle_);
}

void CudaStream::upload(const DeviceWords& to, std::span<const uint32_t> from) const {
    context_.enter().cuMemcpyHtoDAsync_v2(to.handle(), from.data(), from.size_bytes(), handle_);
}

void CudaStream::download(std::span<uint32_t> to, const DeviceWords& from) const {
    context_.enter().cuMemcpyDtoHAsync_v2(to.data(), from.handle(), to.size_bytes(), handle_);
}

void CudaStream::copy(const DeviceWords& to, const DeviceWords& from) const {
    context_.enter().cuMemcpyPeerAsync(to.handle(), to.context().handle(), from.handle(),
                                       from.context().handle(), from.bytes(), handle_);
}

void CudaStream::record(const CudaEvent& event) const {
    context_.enter().cuEventRecord(event.handle(), handle_);
}

void CudaStream::wait_for(const CudaEvent& event) const {
    context_.enter().cuStreamWaitEvent(handle_, event.handle(), 0);
}

void CudaStream::finish() const {
    context_.enter().cuStreamSynchronize(handle_);
}

} // namespace gpurun
