#include "tests/stand_in/cuda/driver.h"

namespace stand_in::cuda {
namespace {

thread_local std::vector<Context*> context_stack;

Context* create_context(Device& device) {
    constexpr int prohibited = 2;
    constexpr int exclusive_process = 3;
    const Card card = read_card(device.card.address);
    require(!card.lost(), unknown);
    require(card.fault != "ecc", ecc_uncorrectable);
    require(card.compute_mode != prohibited, device_unavailable);
    std::shared_ptr<Usage> usage = device.usage.lock();
    if (!usage) {
        require(card.compute_mode != exclusive_process || users_of(device.unit).empty(), device_unavailable);
        device.usage = usage = std::make_shared<Usage>(device.unit);
    }
    record_call("context", card.address);
    auto context = std::make_unique<Context>(Context{device, usage});
    Context* handle = context.get();
    driver().contexts[handle] = std::move(context);
    return handle;
}

void destroy_context(Context& context) {
    context.streams.clear();
    free_allocations(context);
    std::erase(context_stack, &context);
    for (auto& [handle, other] : driver().contexts)
        other->peers.erase(&context);
    driver().contexts.erase(&context);
}

void reset_primary(Device& device) {
    if (device.primary != nullptr)
        destroy_context(*device.primary);
    device.primary = nullptr;
    device.primary_references = 0;
}

} // namespace

Context& checked(const Context* context) {
    require(driver().contexts.contains(context), invalid_context);
    return *driver().contexts[context];
}

Context& current_context() {
    Context& context = checked(context_stack.empty() ? nullptr : context_stack.back());
    require(!read_card(context.device.card.address).lost(), unknown);
    return context;
}

EXPORTED int cuCtxCreate_v2(Context** context, unsigned /*flags*/, int device) {
    return call(__func__, [&] { *context = context_stack.emplace_back(create_context(device_at(device))); });
}
ALIAS(cuCtxCreate, cuCtxCreate_v2);

EXPORTED int cuCtxCreate_v3(Context** context, void* /*affinities*/, int /*count*/, unsigned flags,
                            int device) {
    return cuCtxCreate_v2(context, flags, device);
}

EXPORTED int cuCtxCreate_v4(Context** context, void* /*parameters*/, unsigned flags, int device) {
    return cuCtxCreate_v2(context, flags, device);
}

EXPORTED int cuCtxDestroy_v2(Context* context) {
    return call(__func__, [&] {
        require(checked(context).device.primary != context, invalid_context);
        destroy_context(*context);
    });
}
ALIAS(cuCtxDestroy, cuCtxDestroy_v2);

EXPORTED int cuDevicePrimaryCtxRetain(Context** context, int ordinal) {
    return call(__func__, [&] {
        Device& device = device_at(ordinal);
        if (device.primary == nullptr)
            device.primary = create_context(device);
        ++device.primary_references;
        *context = device.primary;
    });
}

EXPORTED int cuDevicePrimaryCtxRelease_v2(int ordinal) {
    return call(__func__, [&] {
        Device& device = device_at(ordinal);
        require(device.primary != nullptr, invalid_context);
        if (--device.primary_references == 0)
            reset_primary(device);
    });
}
ALIAS(cuDevicePrimaryCtxRelease, cuDevicePrimaryCtxRelease_v2);

EXPORTED int cuDevicePrimaryCtxReset_v2(int ordinal) {
    return call(__func__, [&] { reset_primary(device_at(ordinal)); });
}
ALIAS(cuDevicePrimaryCtxReset, cuDevicePrimaryCtxReset_v2);

EXPORTED int cuDevicePrimaryCtxSetFlags_v2(int ordinal, unsigned /*flags*/) {
    return call(__func__, [&] { device_at(ordinal); });
}
ALIAS(cuDevicePrimaryCtxSetFlags, cuDevicePrimaryCtxSetFlags_v2);

EXPORTED int cuDevicePrimaryCtxGetState(int ordinal, unsigned* flags, int* active) {
    return call(__func__, [&] {
        *active = device_at(ordinal).primary != nullptr ? 1 : 0;
        *flags = 0;
    });
}

EXPORTED int cuCtxSetCurrent(Context* context) {
    return call(__func__, [&] {
        if (!context_stack.empty())
            context_stack.pop_back();
        if (context != nullptr)
            context_stack.push_back(&checked(context));
    });
}

EXPORTED int cuCtxGetCurrent(Context** context) {
    return call(__func__, [&] { *context = context_stack.empty() ? nullptr : context_stack.back(); });
}

EXPORTED int cuCtxPushCurrent_v2(Context* context) {
    return call(__func__, [&] { context_stack.push_back(&checked(context)); });
}
ALIAS(cuCtxPushCurrent, cuCtxPushCurrent_v2);

EXPORTED int cuCtxPopCurrent_v2(Context** context) {
    return call(__func__, [&] {
        require(!context_stack.empty(), invalid_context);
        if (context != nullptr)
            *context = context_stack.back();
        context_stack.pop_back();
    });
}
ALIAS(cuCtxPopCurrent, cuCtxPopCurrent_v2);

EXPORTED int cuCtxGetDevice(int* ordinal) {
    return call(__func__, [&] {
        const Device* device = &current_context().device;
        for (*ordinal = 0; &device_at(*ordinal) != device;)
            ++*ordinal;
    });
}

EXPORTED int cuCtxSynchronize() {
    return call(__func__, [] { current_context().synchronize(); });
}

EXPORTED int cuCtxEnablePeerAccess(const Context* peer, unsigned /*flags*/) {
    return call(__func__, [&] {
        Context& context = current_context();
        const Device& other = checked(peer).device;
        require(&other != &context.device && peer_status(context.device.card, other.card) == 0,
                peer_access_unsupported);
        require(context.peers.insert(peer).second, peer_access_already_enabled);
    });
}

EXPORTED int cuCtxDisablePeerAccess(const Context* peer) {
    return call(__func__,
                [&] { require(current_context().peers.erase(peer) == 1, peer_access_not_enabled); });
}

} // namespace stand_in::cuda
