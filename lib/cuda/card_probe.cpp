#include "cuda/card_probe.h"

namespace gpurun {
namespace {

std::string read_text(const DriverFunction<ml::Device, char*, unsigned>& getter, ml::Device device) {
    std::array<char, ml::text_size> text{};
    getter(device, text.data(), text.size());
    return text.data();
}

// NVML withholds memory and processes on some cards, and on a MIG card from all but root.
template <typename Read>
void read_unless_withheld(Read read) {
    try {
        read();
    } catch (const DriverError& error) {
        if (error.status != ml::error_not_supported && error.status != ml::error_no_permission)
            throw;
    }
}

std::vector<CardProcess> read_processes(const DriverFunction<ml::Device, unsigned*, ml::Process*>& getter,
                                        ml::Device device) {
    constexpr unsigned room_for_newcomers = 64;
    std::vector<ml::Process> listed;
    unsigned count = 0;
    int status = ml::error_insufficient_size;
    while (status == ml::error_insufficient_size) {
        count += room_for_newcomers;
        listed.resize(count);
        status = getter.status(device, &count, listed.data());
    }
    getter.check(status);

    std::vector<CardProcess> processes;
    for (const ml::Process& each : std::span(listed).first(count))
        processes.push_back(
            {static_cast<pid_t>(each.pid), each.memory == ml::value_not_available ? 0 : each.memory});
    return processes;
}

uint64_t memory_of(const std::vector<CardProcess>& processes) {
    uint64_t bytes = 0;
    for (const CardProcess& process : processes)
        bytes += process.memory_bytes;
    return bytes;
}

// Memory is read before and after the processes, so that one which starts or ends in between is no mystery.
void read_users(const Nvml& nvml, ml::Device device, CardUnit& unit) {
    ml::MemoryV2 before;
    ml::MemoryV2 after;
    nvml.nvmlDeviceGetMemoryInfo_v2.status(device, &before);
    unit.processes = read_processes(nvml.nvmlDeviceGetComputeRunningProcesses, device);
    const uint64_t explained = memory_of(unit.processes) +
                               memory_of(read_processes(nvml.nvmlDeviceGetGraphicsRunningProcesses, device));
    nvml.nvmlDeviceGetMemoryInfo_v2.status(device, &after);
    const uint64_t used = std::min(before.used, after.used);
    unit.unexplained_bytes = used - std::min(used, explained);
}

void read_unit(const Nvml& nvml, ml::Device device, CardUnit& unit) {
    unit.uuid = read_text(nvml.nvmlDeviceGetUUID, device);
    unit.name = read_text(nvml.nvmlDeviceGetName, device);
    read_unless_withheld([&] {
        ml::Memory memory{};
        nvml.nvmlDeviceGetMemoryInfo(device, &memory);
        unit.total_bytes = memory.total;
        unit.used_bytes = memory.total - memory.free;
    });
    read_unless_withheld([&] { read_users(nvml, device, unit); });
}

void read_mig(const Nvml& nvml, ml::Device device, Card& card) {
    unsigned current = 0;
    unsigned pending = 0;
    card.mig_enabled = nvml.nvmlDeviceGetMigMode.status(device, &current, &pending) == 0 && current != 0;
    if (!card.mig_enabled)
        return;
    unsigned slots = 0;
    nvml.nvmlDeviceGetMaxMigDeviceCount(device, &slots);
    for (unsigned slot = 0; slot < slots; ++slot) {
        ml::Device instance = nullptr;
        if (nvml.nvmlDeviceGetMigDeviceHandleByIndex.status(device, slot, &instance) == 0)
            read_unit(nvml, instance, card.mig_instances.emplace_back());
    }
}

void read_nvlinks(const Nvml& nvml, ml::Device device, Card& card) {
    for (unsigned link = 0; link < ml::max_links; ++link) {
        int active = 0;
        if (nvml.nvmlDeviceGetNvLinkState.status(device, link, &active) != 0 || active == 0)
            continue;
        int far_end = 0;
        ml::PciInfo peer{};
        nvml.nvmlDeviceGetNvLinkRemoteDeviceType.status(device, link, &far_end);
        if (far_end == ml::link_to_switch)
            ++card.nvswitch_links;
        else if (nvml.nvmlDeviceGetNvLinkRemotePciInfo_v2.status(device, link, &peer) == 0)
            card.nvlink_peers.push_back(
                formatted("{:04x}:{:02x}:{:02x}.0", peer.domain, peer.bus, peer.device));
    }
}

void read_modes(const Nvml& nvml, ml::Device device, Card& card) {
    int display = 0;
    int mode = 0;
    nvml.nvmlDeviceGetDisplayActive.status(device, &display);
    nvml.nvmlDeviceGetComputeMode.status(device, &mode);
    card.drives_display = display != 0;
    card.exclusive = mode == ml::compute_exclusive_process;
    if (mode == ml::compute_prohibited)
        card.error = "its compute mode is Prohibited; root can change that with nvidia-smi --compute-mode";
}

} // namespace

Card read_card(const Nvml& nvml, const std::string& address) {
    Card card;
    card.address = address;
    ml::Device device = nullptr;
    try {
        device = nvml.device_at(address);
        read_unit(nvml, device, card);
        read_mig(nvml, device, card);
        read_nvlinks(nvml, device, card);
        read_modes(nvml, device, card);
    } catch (const DriverError& error) {
        card.hidden = device == nullptr &&
                      (error.status == ml::error_not_found || error.status == ml::error_no_permission);
        card.error = card.hidden ? "the driver does not offer it to this process" : error.what();
    }
    return card;
}

CardReport CardProbe::answer(const CardQuery& query) {
    CardReport report;
    if (!nvml_ && !query.addresses.empty()) {
        if (const auto started = attempt([&] { nvml_.emplace(); }); !started)
            return {.error = "cannot start NVML: " + started.error().message};
    }
    for (const std::string& address : query.addresses)
        report.cards.push_back(read_card(*nvml_, address));
    return report;
}

} // namespace gpurun
