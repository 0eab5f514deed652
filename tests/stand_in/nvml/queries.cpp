// What NVML says about a device.

#include "tests/stand_in/nvml/handles.h"
#include "tests/stand_in/usage.h"

#include <utility>

namespace stand_in::nvml {

struct Memory {
    uint64_t total, free, used;
};

struct MemoryV2 {
    unsigned version;
    uint64_t total, reserved, free, used;
};

struct ProcessV1 {
    unsigned pid;
    uint64_t memory;
};

struct ProcessV2 {
    unsigned pid;
    uint64_t memory;
    unsigned gpu_instance = ~0U, compute_instance = ~0U;
};

struct PciInfo {
    char short_bus_id[16];
    unsigned domain, bus, device, device_id, subsystem_id;
    char bus_id[32];
};

namespace {

constexpr unsigned links_to_a_switch = 12;

PciInfo pci_info(const std::string& text) {
    const PciAddress address(text);
    PciInfo info{.domain = address.domain, .bus = address.bus, .device = address.device, .device_id = 0x10de};
    copy_text(address.bus_id(4), info.short_bus_id, sizeof info.short_bus_id);
    copy_text(address.bus_id(8), info.bus_id, sizeof info.bus_id);
    return info;
}

void require_link(const Card& card, unsigned link) {
    require(link < (card.nvswitch ? links_to_a_switch : card.nvlink.size()), not_supported);
}

template <typename Process>
int list_processes(const char* function, const Handle* handle, unsigned* count, Process* processes) {
    return call(function, handle, [&](const Card&, const Unit& unit) {
        const std::vector<User> users = users_of(unit);
        const unsigned room = std::exchange(*count, users.size());
        require(users.size() <= room, insufficient_size);
        for (const User& user : users)
            *processes++ = {user.pid, user.bytes};
    });
}

int answer(const char* function, const Handle* handle, unsigned* result, unsigned value) {
    return call(function, handle, [&](const Card&, const Unit&) { *result = value; });
}

} // namespace

EXPORTED int nvmlDeviceGetUUID(const Handle* handle, char* text, unsigned size) {
    return call(__func__, handle, [&](const Card&, const Unit& unit) { copy_text(unit.uuid, text, size); });
}

EXPORTED int nvmlDeviceGetName(const Handle* handle, char* text, unsigned size) {
    return call(__func__, handle, [&](const Card&, const Unit& unit) { copy_text(unit.name, text, size); });
}

EXPORTED int nvmlDeviceGetMinorNumber(const Handle* handle, unsigned* minor) {
    return call(__func__, handle, [&](const Card& card, const Unit&) { *minor = card.minor; });
}

EXPORTED int nvmlDeviceGetPciInfo_v3(const Handle* handle, PciInfo* info) {
    return call(__func__, handle, [&](const Card& card, const Unit&) { *info = pci_info(card.address); });
}

EXPORTED int nvmlDeviceGetMemoryInfo(const Handle* handle, Memory* memory) {
    return call(__func__, handle, [&](const Card&, const Unit& unit) {
        const uint64_t used = used_bytes(unit);
        *memory = {unit.total_bytes, unit.total_bytes - used, used};
    });
}

EXPORTED int nvmlDeviceGetMemoryInfo_v2(const Handle* handle, MemoryV2* memory) {
    return call(__func__, handle, [&](const Card&, const Unit& unit) {
        const uint64_t used = used_bytes(unit);
        const uint64_t reserved = std::min(used, unit.reserved_bytes);
        *memory = {memory->version, unit.total_bytes, reserved, unit.total_bytes - used, used - reserved};
    });
}

EXPORTED int nvmlDeviceGetComputeRunningProcesses(const Handle* handle, unsigned* count,
                                                  ProcessV1* processes) {
    return list_processes(__func__, handle, count, processes);
}

EXPORTED int nvmlDeviceGetComputeRunningProcesses_v3(const Handle* handle, unsigned* count,
                                                     ProcessV2* processes) {
    return list_processes(__func__, handle, count, processes);
}
ALIAS(nvmlDeviceGetComputeRunningProcesses_v2, nvmlDeviceGetComputeRunningProcesses_v3);

EXPORTED int nvmlDeviceGetGraphicsRunningProcesses(const Handle* handle, unsigned* count,
                                                   void* /*processes*/) {
    return answer(__func__, handle, count, 0);
}
ALIAS(nvmlDeviceGetGraphicsRunningProcesses_v3, nvmlDeviceGetGraphicsRunningProcesses);

EXPORTED int nvmlDeviceGetComputeMode(const Handle* handle, int* mode) {
    return call(__func__, handle, [&](const Card& card, const Unit&) { *mode = card.compute_mode; });
}

EXPORTED int nvmlDeviceGetDisplayActive(const Handle* handle, int* active) {
    return call(__func__, handle, [&](const Card& card, const Unit&) { *active = card.display ? 1 : 0; });
}

EXPORTED int nvmlDeviceGetMaxPcieLinkGeneration(const Handle* handle, unsigned* generation) {
    return answer(__func__, handle, generation, 4);
}

EXPORTED int nvmlDeviceGetCurrPcieLinkWidth(const Handle* handle, unsigned* lanes) {
    return answer(__func__, handle, lanes, 16);
}

EXPORTED int nvmlDeviceGetNvLinkState(const Handle* handle, unsigned link, int* active) {
    return call(__func__, handle, [&](const Card& card, const Unit&) {
        require_link(card, link);
        *active = 1;
    });
}

EXPORTED int nvmlDeviceGetNvLinkRemoteDeviceType(const Handle* handle, unsigned link, int* type) {
    return call(__func__, handle, [&](const Card& card, const Unit&) {
        require_link(card, link);
        *type = card.nvswitch ? 2 : 0;
    });
}

EXPORTED int nvmlDeviceGetNvLinkRemotePciInfo_v2(const Handle* handle, unsigned link, PciInfo* info) {
    return call(__func__, handle, [&](const Card& card, const Unit&) {
        require_link(card, link);
        *info = pci_info(card.nvswitch ? "ffff:ff:1f.0" : card.nvlink[link]);
    });
}

EXPORTED int nvmlDeviceGetP2PStatus(const Handle* from, const Handle* to, int /*capability*/, int* status) {
    return call(__func__, from, [&](const Card& card, const Unit&) {
        require(to != nullptr, invalid_argument);
        *status = peer_status(card, read_card(to->address));
    });
}

} // namespace stand_in::nvml
