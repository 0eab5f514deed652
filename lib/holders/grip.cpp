#include "holders/holders.h"

#include <algorithm>
#include <array>

namespace gpurun {
namespace {

bool has_node(const Holder& holder, const std::string& pattern) {
    return std::ranges::any_of(holder.nodes, [&](const auto& node) { return matches_glob(pattern, node); });
}

bool has_card_open(const Holder& holder) {
    return holder.direct && (has_node(holder, "/dev/dri/*") || has_node(holder, "/dev/nvidia[0-9]*"));
}

} // namespace

bool Holder::computes() const {
    return has_card_open(*this) && (has_node(*this, "/dev/nvidia-uvm") || has_node(*this, "/dev/kfd"));
}

bool Holder::plays_sound() const {
    return has_node(*this, "/dev/snd/pcm*");
}

bool Holder::monitors() const {
    constexpr std::array known{"amdgpu_top", "btop",   "coolercontrold", "gpustat",   "lact",
                               "nvidia-smi", "nvitop", "nvtop",          "radeontop", "nvidia-settings"};
    return has_card_open(*this) && std::ranges::contains(known, name);
}

bool Holder::uses_gpu() const {
    // Listing the devices, as Vulkan does at start-up, opens every one and runs nothing on it.
    return computes() || (has_card_open(*this) && engine_ns != uint64_t{0});
}

std::string_view to_string(Grip grip) {
    constexpr std::array<std::string_view, 3> names{"harmless", "while-busy", "keeps-awake"};
    return names.at(static_cast<size_t>(grip));
}

Grip grip_of(const Holder& holder, const Gpu& gpu, SleepsWhen sleeps_when) {
    if (sleeps_when == SleepsWhen::unloaded)
        return Grip::keeps_awake;
    if (gpu.power.asleep())
        return Grip::harmless;
    if (holder.plays_sound() || holder.computes() || holder.monitors() || holder.busy)
        return Grip::keeps_awake;
    if (!holder.uses_gpu() || (gpu.uses_nvidia_driver() && !has_node(holder, "/dev/nvidia[0-9]*")))
        return Grip::harmless;
    return sleeps_when == SleepsWhen::idle ? Grip::while_busy : Grip::keeps_awake;
}

void to_json(Json& json, const Holder& holder) {
    json = {{"pid", holder.pid},     {"uid", holder.uid},       {"name", holder.name}, {"gpu", holder.gpu},
            {"nodes", holder.nodes}, {"direct", holder.direct}, {"busy", holder.busy}};
    if (holder.engine_ns)
        json["engine_ns"] = *holder.engine_ns;
}

void from_json(const Json& json, Holder& holder) {
    json.at("pid").get_to(holder.pid);
    json.at("name").get_to(holder.name);
    json.at("gpu").get_to(holder.gpu);
    json.at("nodes").get_to(holder.nodes);
    holder.uid = json.value("uid", uid_t{0});
    holder.direct = json.value("direct", true);
    holder.busy = json.value("busy", false);
    if (json.contains("engine_ns"))
        holder.engine_ns = json.at("engine_ns").get<uint64_t>();
}

} // namespace gpurun
