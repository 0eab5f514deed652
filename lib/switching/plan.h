#pragma once

#include "base/result.h"
#include "model/gpu.h"

#include <array>
#include <functional>
#include <set>

namespace gpurun {

// The card that `switch_off` applies to: the only NVIDIA GPU of a hybrid machine, built in, and left to
// NVIDIA's driver. Null if there is none.
const Gpu* switchable_card(const Snapshot& machine);

// NVIDIA's modules, each before those that it depends on.
inline constexpr std::array nvidia_modules = {"nvidia_peermem", "nvidia_uvm", "nvidia_drm", "nvidia_modeset",
                                              "nvidia"};

enum class Bbswitch { absent, on, off };

struct SwitchState {
    Gpu card;
    std::set<std::string> modules; // The loaded ones among nvidia_modules.
    Bbswitch bbswitch = Bbswitch::absent;
    Strings holders; // "Xorg (812)"
};

struct SwitchAction {
    enum Kind { load, unload, check_bound, make_nodes, power_on, power_off, allow_sleep };

    Kind kind = load;
    std::string module;
};
// "unload nvidia_uvm"
std::string to_string(const SwitchAction& action);

struct SwitchStep {
    SwitchAction action;
    std::vector<SwitchAction> undo;
};
using SwitchPlan = std::vector<SwitchStep>;

// Each is empty when there is nothing to do.
SwitchPlan plan_switch_on(const SwitchState& state);
// Fails with EBUSY while anything holds the card.
Result<SwitchPlan> plan_switch_off(const SwitchState& state);

// Stops at the first step that fails, and undoes those before it in reverse.
Result<> carry_out(const SwitchPlan& plan, const std::function<Result<>(const SwitchAction&)>& perform);

} // namespace gpurun
