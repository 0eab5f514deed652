#include "client/launcher/jobs/compute_cards.h"

#include "base/files.h"
#include "base/paths.h"
#include "base/process.h"
#include "jobs/card_facts.h"
#include "jobs/connect.h"
#include "machine/nvidia.h"
#include "model/cards.h"

#include <algorithm>

namespace gpurun {
namespace {

// sysfs lists the whole machine's cards, also in a container or a device cgroup. access() opens nothing.
bool is_withheld_from_us(const Gpu& gpu, const Strings& known_to_driver) {
    if (!known_to_driver.empty() && !std::ranges::contains(known_to_driver, gpu.address))
        return true;
    if (!gpu.nvidia_minor || access(formatted("/dev/nvidia{}", *gpu.nvidia_minor).c_str(), R_OK | W_OK) == 0)
        return false;
    // Outside a container, CUDA makes a missing node when it starts.
    return errno != ENOENT || (path_exists("/dev/nvidiactl") && !path_exists("/usr/bin/nvidia-modprobe"));
}

// In the order in which the stack counts them.
std::vector<const Gpu*> gpus_of(ComputeStack stack, const Snapshot& machine) {
    std::vector<const Gpu*> gpus;
    for (const Gpu& gpu : machine.gpus)
        if (stack_of(gpu) == stack)
            gpus.push_back(&gpu);
    if (stack == ComputeStack::cuda) {
        const Strings known = list_directory("/proc/driver/nvidia/gpus");
        std::erase_if(gpus, [&](const Gpu* gpu) { return is_withheld_from_us(*gpu, known); });
    } else if (stack == ComputeStack::level_zero) {
        std::stable_partition(gpus.begin(), gpus.end(),
                              [](const Gpu* gpu) { return gpu->kind == GpuKind::discrete; });
    } else if (const std::vector<KfdNode> nodes = kfd_nodes(); !nodes.empty()) {
        const auto node_of = [&](const Gpu* gpu) {
            return std::ranges::find(nodes, gpu->address, &KfdNode::address);
        };
        std::erase_if(gpus, [&](const Gpu* gpu) { return node_of(gpu) == nodes.end(); });
        std::ranges::sort(gpus, {}, node_of);
    }
    return gpus;
}

Strings irregular_cards(const Environment& environment) {
    const auto daemon = connect_to_job_daemon(environment);
    if (!daemon || !daemon->send({{"call", "irregular-cards"}}))
        return {};
    const auto answer = daemon->receive(Clock::now() + std::chrono::milliseconds(50));
    return answer ? answer->body.value("cards", Strings{}) : Strings{};
}

// By default CUDA counts the fastest card first, and only it knows which that is.
bool only_driver_reads_mask(std::span<const Gpu* const> gpus, bool irregular,
                            const Environment& environment) {
    const std::string mask = environment.value("CUDA_VISIBLE_DEVICES");
    if (mask.empty() || mask.starts_with('-') || mask.contains("MIG-"))
        return false;
    if (irregular && !mask.contains("GPU-"))
        return true;
    return std::ranges::any_of(gpus, [&](const Gpu* gpu) {
        return mask.contains("GPU-") ? gpu->uuid.empty()
                                     : gpu->device_id != gpus.front()->device_id &&
                                           environment.value("CUDA_DEVICE_ORDER") != "PCI_BUS_ID";
    });
}

Result<ComputeDevices> ask_driver(const ComputeDevices& installed, const Environment& environment) {
    const auto helper =
        capture({.argv = {sibling_program("gpurunctl"), "cuda-visible"}, .environment = environment},
                std::chrono::minutes(1));
    const auto answer = helper ? decode_text<VisibleCards>(helper->output) : fail(helper.error());
    if (!answer)
        return fail("cannot tell which cards CUDA_VISIBLE_DEVICES names: {}",
                    helper ? trim(helper->error) : helper.error().message);
    ComputeDevices visible;
    for (const std::string& address : answer->addresses)
        if (const auto device = std::ranges::find(installed, address, &ComputeDevice::address);
            device != installed.end())
            visible.push_back(*device);
    return visible;
}

} // namespace

std::optional<ComputeStack> stack_of(const Gpu& gpu) {
    if (gpu.uses_nvidia_driver())
        return ComputeStack::cuda;
    if (gpu.driver == "amdgpu")
        return ComputeStack::rocm;
    if (gpu.driver == "i915" || gpu.driver == "xe")
        return ComputeStack::level_zero;
    return std::nullopt;
}

std::optional<ComputeStack> preferred_stack(const Snapshot& machine) {
    for (const ComputeStack stack : {ComputeStack::cuda, ComputeStack::rocm, ComputeStack::level_zero})
        for (const Gpu& gpu : machine.gpus)
            if (stack_of(gpu) == stack && (gpu.kind == GpuKind::discrete || stack == ComputeStack::cuda))
                return stack;
    return std::nullopt;
}

Result<ComputeCards> find_compute_cards(Snapshot& machine, ComputeStack stack, const Environment& environment,
                                        AskDriver ask) {
    if (stack == ComputeStack::cuda)
        identify_nvidia_gpus(machine, runtime_directory(environment));
    const std::vector<const Gpu*> gpus = gpus_of(stack, machine);
    ComputeCards cards{.stack = stack};
    const Strings irregular =
        stack == ComputeStack::cuda && gpus.size() > 1 ? irregular_cards(environment) : Strings{};
    for (const Gpu* gpu : gpus) {
        cards.irregular |= std::ranges::contains(irregular, gpu->address);
        ComputeDevice device{gpu->address, gpu->uuid};
        if (!cards.irregular || gpu->uuid.empty())
            device.ordinal = cards.installed.size();
        cards.installed.push_back(std::move(device));
    }

    if (stack != ComputeStack::cuda || !only_driver_reads_mask(gpus, cards.irregular, environment)) {
        cards.visible = apply_masks(stack, cards.installed, environment);
        return cards;
    }
    auto visible = ask == AskDriver::yes ? ask_driver(cards.installed, environment)
                                         : fail("only CUDA can read this CUDA_VISIBLE_DEVICES");
    if (!visible)
        return fail(visible.error());
    cards.visible = std::move(*visible);
    return cards;
}

Result<> narrow_to(const Gpu& gpu, ComputeCards& cards, const Environment& environment) {
    std::erase_if(cards.visible, [&](const ComputeDevice& device) { return device.address != gpu.address; });
    if (!cards.visible.empty())
        return {};
    if (!std::ranges::contains(cards.installed, gpu.address, &ComputeDevice::address))
        return fail("GPU {} ({}) is not available to this process", gpu.index, gpu.address);
    return fail("GPU {} ({}) is outside {}, which gpurun never widens", gpu.index, gpu.address,
                join(inherited_masks(cards.stack, environment), " "));
}

void drop_integrated(const Snapshot& machine, ComputeDevices& devices) {
    std::erase_if(devices, [&](const ComputeDevice& device) {
        const Gpu* gpu = machine.find(device.address);
        return gpu != nullptr && gpu->kind != GpuKind::discrete && !gpu->uses_nvidia_driver();
    });
}

void renumber_for_isolation(ComputeDevices& devices) {
    const ComputeDevices before = devices;
    for (ComputeDevice& device : devices)
        if (device.ordinal)
            device.ordinal = std::ranges::count_if(
                before, [&](const ComputeDevice& other) { return other.ordinal < device.ordinal; });
}

ComputeDevices devices_at(std::span<const size_t> positions, const ComputeDevices& devices) {
    ComputeDevices picked;
    for (const size_t position : positions)
        picked.push_back(devices[position]);
    return picked;
}

Strings addresses_of(const ComputeDevices& devices) {
    Strings addresses;
    for (const ComputeDevice& device : devices)
        if (!device.address.empty())
            addresses.push_back(device.address);
    return addresses;
}

} // namespace gpurun
