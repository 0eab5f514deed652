// Allocations and copies. Pages that a program never touches cost nothing, so it can fill a whole card.

#include "tests/stand_in/cuda/driver.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>

namespace stand_in::cuda {
namespace {

Address allocate(size_t bytes, bool on_device) {
    Context& context = current_context();
    require(bytes > 0, invalid_value);
    void* pages =
        mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    require(pages != MAP_FAILED, out_of_memory);
    if (on_device && !context.usage->take(bytes)) {
        munmap(pages, bytes);
        throw Status{out_of_memory};
    }
    const auto address = reinterpret_cast<Address>(pages);
    driver().allocations[address] = {bytes, &context, on_device};
    return address;
}

void release(Address address) {
    if (address == 0)
        return;
    const auto entry = driver().allocations.extract(address);
    require(!entry.empty(), invalid_value);
    const Allocation& allocation = entry.mapped();
    for (const auto& [handle, context] : driver().contexts)
        context->synchronize();
    if (allocation.on_device)
        allocation.context->usage->give_back(allocation.bytes);
    munmap(reinterpret_cast<void*>(address), allocation.bytes);
}

void* bytes_at(Address address, size_t bytes) {
    allocation_at(address, bytes);
    return reinterpret_cast<void*>(address);
}

void copy(void* to, const void* from, size_t bytes, Stream* stream) {
    enqueue(stream, [=] { memmove(to, from, bytes); });
}

// Without peer access the driver goes through the host, which a broken bus does not harm.
void copy_on_devices(Address to, Address from, size_t bytes, Stream* stream) {
    const Context* target = allocation_at(to, bytes).context;
    const Context* source = allocation_at(from, bytes).context;
    const bool direct = source->peers.contains(target) || target->peers.contains(source);
    const bool dropped = direct && target->device.card.fault == "drops_peer_writes";
    copy(bytes_at(to, bytes), bytes_at(from, bytes), dropped ? 0 : bytes, stream);
}

template <typename Word>
int fill(const char* function, Address to, Word value, size_t count, Stream* stream) {
    return call(function, [&] {
        auto* words = static_cast<Word*>(bytes_at(to, count * sizeof value));
        enqueue(stream, [=] { std::fill_n(words, count, value); });
    });
}

} // namespace

const Allocation& allocation_at(Address address, size_t bytes) {
    auto next = driver().allocations.upper_bound(address);
    require(next != driver().allocations.begin(), invalid_value);
    const auto& [start, allocation] = *--next;
    require(bytes <= allocation.bytes && address - start <= allocation.bytes - bytes, invalid_value);
    return allocation;
}

void free_allocations(const Context& context) {
    for (const auto& [address, allocation] : std::map(driver().allocations))
        if (allocation.context == &context)
            release(address);
}

EXPORTED int cuMemGetInfo_v2(size_t* free_bytes, size_t* total) {
    return call(__func__, [&] {
        const Unit& unit = current_context().device.unit;
        *total = unit.total_bytes;
        *free_bytes = unit.total_bytes - used_bytes(unit);
    });
}
ALIAS(cuMemGetInfo, cuMemGetInfo_v2);

EXPORTED int cuMemAlloc_v2(Address* address, size_t bytes) {
    return call(__func__, [&] { *address = allocate(bytes, true); });
}
ALIAS(cuMemAlloc, cuMemAlloc_v2);

EXPORTED int cuMemAllocManaged(Address* address, size_t bytes, unsigned /*flags*/) {
    return cuMemAlloc_v2(address, bytes);
}

EXPORTED int cuMemFree_v2(Address address) {
    return call(__func__, [&] { release(address); });
}
ALIAS(cuMemFree, cuMemFree_v2);

EXPORTED int cuMemHostAlloc(void** memory, size_t bytes, unsigned /*flags*/) {
    return call(__func__, [&] { *memory = reinterpret_cast<void*>(allocate(bytes, false)); });
}

EXPORTED int cuMemAllocHost_v2(void** memory, size_t bytes) {
    return cuMemHostAlloc(memory, bytes, 0);
}
ALIAS(cuMemAllocHost, cuMemAllocHost_v2);

EXPORTED int cuMemFreeHost(void* memory) {
    return call(__func__, [&] { release(reinterpret_cast<Address>(memory)); });
}

EXPORTED int cuMemHostGetDevicePointer_v2(Address* address, void* memory, unsigned /*flags*/) {
    return call(__func__, [&] {
        require(!allocation_at(reinterpret_cast<Address>(memory), 1).on_device, invalid_value);
        *address = reinterpret_cast<Address>(memory);
    });
}
ALIAS(cuMemHostGetDevicePointer, cuMemHostGetDevicePointer_v2);

EXPORTED int cuMemcpyHtoDAsync_v2(Address to, const void* from, size_t bytes, Stream* stream) {
    return call(__func__, [&] { copy(bytes_at(to, bytes), from, bytes, stream); });
}
ALIAS(cuMemcpyHtoDAsync, cuMemcpyHtoDAsync_v2);

EXPORTED int cuMemcpyHtoD_v2(Address to, const void* from, size_t bytes) {
    return cuMemcpyHtoDAsync_v2(to, from, bytes, nullptr);
}
ALIAS(cuMemcpyHtoD, cuMemcpyHtoD_v2);

EXPORTED int cuMemcpyDtoHAsync_v2(void* to, Address from, size_t bytes, Stream* stream) {
    return call(__func__, [&] { copy(to, bytes_at(from, bytes), bytes, stream); });
}
ALIAS(cuMemcpyDtoHAsync, cuMemcpyDtoHAsync_v2);

EXPORTED int cuMemcpyDtoH_v2(void* to, Address from, size_t bytes) {
    return cuMemcpyDtoHAsync_v2(to, from, bytes, nullptr);
}
ALIAS(cuMemcpyDtoH, cuMemcpyDtoH_v2);

EXPORTED int cuMemcpyDtoDAsync_v2(Address to, Address from, size_t bytes, Stream* stream) {
    return call(__func__, [&] { copy_on_devices(to, from, bytes, stream); });
}
ALIAS(cuMemcpyDtoDAsync, cuMemcpyDtoDAsync_v2);

EXPORTED int cuMemcpyDtoD_v2(Address to, Address from, size_t bytes) {
    return cuMemcpyDtoDAsync_v2(to, from, bytes, nullptr);
}
ALIAS(cuMemcpyDtoD, cuMemcpyDtoD_v2);

EXPORTED int cuMemcpyPeerAsync(Address to, const Context* target, Address from, const Context* source,
                               size_t bytes, Stream* stream) {
    return call(__func__, [&] {
        require(allocation_at(to, bytes).context == target && allocation_at(from, bytes).context == source,
                invalid_context);
        copy_on_devices(to, from, bytes, stream);
    });
}

EXPORTED int cuMemcpyPeer(Address to, const Context* target, Address from, const Context* source,
                          size_t bytes) {
    return cuMemcpyPeerAsync(to, target, from, source, bytes, nullptr);
}

EXPORTED int cuMemcpy(void* to, const void* from, size_t bytes) {
    return call(__func__, [&] { copy(to, from, bytes, nullptr); });
}

EXPORTED int cuMemsetD8Async(Address to, uint8_t value, size_t count, Stream* stream) {
    return fill(__func__, to, value, count, stream);
}

EXPORTED int cuMemsetD8_v2(Address to, uint8_t value, size_t count) {
    return fill(__func__, to, value, count, nullptr);
}
ALIAS(cuMemsetD8, cuMemsetD8_v2);

EXPORTED int cuMemsetD32Async(Address to, uint32_t value, size_t count, Stream* stream) {
    return fill(__func__, to, value, count, stream);
}

EXPORTED int cuMemsetD32_v2(Address to, uint32_t value, size_t count) {
    return fill(__func__, to, value, count, nullptr);
}
ALIAS(cuMemsetD32, cuMemsetD32_v2);

} // namespace stand_in::cuda
