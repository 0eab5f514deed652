#include "ranks/device_masks.h"

#include <algorithm>

namespace gpurun {
namespace {

// In the order in which they act. HIP obeys CUDA's variable when its own is unset.
Strings mask_variables(ComputeStack stack, const Environment& environment) {
    switch (stack) {
    case ComputeStack::rocm:
        return {"ROCR_VISIBLE_DEVICES",
                environment.get("HIP_VISIBLE_DEVICES") ? "HIP_VISIBLE_DEVICES" : "CUDA_VISIBLE_DEVICES"};
    case ComputeStack::level_zero:
        return {"ZE_AFFINITY_MASK"};
    case ComputeStack::cuda:
        break;
    }
    return {"CUDA_VISIBLE_DEVICES"};
}

std::optional<ComputeDevice> named_device(std::string_view entry, const ComputeDevices& devices) {
    if (entry.starts_with("MIG-"))
        return ComputeDevice{.uuid = std::string(entry)};
    if (const auto position = parse_integer<size_t>(entry))
        return *position < devices.size() ? std::optional(devices[*position]) : std::nullopt;
    const auto has_uuid = [prefix = lowercase(entry)](const ComputeDevice& device) {
        return lowercase(device.uuid).starts_with(prefix);
    };
    if (!entry.starts_with("GPU-") || std::ranges::count_if(devices, has_uuid) != 1)
        return std::nullopt;
    return *std::ranges::find_if(devices, has_uuid);
}

// As in the drivers, the first entry that names nothing ends the list.
ComputeDevices apply_mask(std::string_view mask, const ComputeDevices& devices) {
    ComputeDevices visible;
    for (const std::string_view entry : split(mask, ",")) {
        auto device = named_device(trim(entry), devices);
        if (!device)
            break;
        if (!std::ranges::contains(visible, *device))
            visible.push_back(std::move(*device));
    }
    return visible;
}

} // namespace

Strings inherited_masks(ComputeStack stack, const Environment& environment) {
    Strings masks;
    for (const std::string& variable : mask_variables(stack, environment))
        if (const auto mask = environment.get(variable))
            masks.push_back(variable + "=" + *mask);
    return masks;
}

ComputeDevices apply_masks(ComputeStack stack, ComputeDevices installed, const Environment& environment) {
    for (const std::string& variable : mask_variables(stack, environment))
        if (const auto mask = environment.get(variable);
            mask && (!mask->empty() || stack != ComputeStack::level_zero))
            installed = apply_mask(*mask, installed);
    return installed;
}

void export_mask(ComputeStack stack, std::span<const ComputeDevice> devices, Environment& environment) {
    // Popular programs read the list as integers, so UUIDs are the last resort. CUDA takes no mixture.
    const bool by_ordinal =
        std::ranges::all_of(devices, [](const ComputeDevice& device) { return device.ordinal.has_value(); });
    Strings names;
    Strings positions;
    for (const ComputeDevice& device : devices) {
        positions.push_back(std::to_string(names.size()));
        names.push_back(by_ordinal ? std::to_string(device.ordinal.value_or(0)) : device.uuid);
    }
    environment.set(mask_variables(stack, environment).front(), join(names, ","));

    if (stack == ComputeStack::cuda)
        environment.set("CUDA_DEVICE_ORDER", "PCI_BUS_ID");
    if (stack == ComputeStack::level_zero)
        environment.set("ZE_ENABLE_PCI_ID_DEVICE_ORDER", "1");
    if (stack == ComputeStack::rocm) // These count within what the first variable shows.
        for (const char* variable : {"HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL"})
            if (environment.get(variable))
                environment.set(variable, join(positions, ","));
}

} // namespace gpurun
