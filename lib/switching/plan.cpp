#include "switching/plan.h"

#include <algorithm>
#include <ranges>

namespace gpurun {
namespace {

using Perform = std::function<Result<>(const SwitchAction&)>;

// A distribution's udev rules and modprobe.d may load the other modules along with the main one.
std::vector<SwitchAction> unload_all() {
    std::vector<SwitchAction> actions;
    actions.reserve(nvidia_modules.size());
    for (const char* module : nvidia_modules)
        actions.push_back({SwitchAction::unload, module});
    return actions;
}

// Goes no further than a failure: a card must not lose power under a driver that would not unload.
Result<> roll_back(std::span<const SwitchStep> done, const Perform& perform) {
    for (const SwitchStep& step : std::views::reverse(done))
        for (const SwitchAction& action : step.undo)
            if (const auto undone = perform(action); !undone)
                return fail("could not {}: {}", to_string(action), undone.error().message);
    return {};
}

} // namespace

const Gpu* switchable_card(const Snapshot& machine) {
    if (!machine.hybrid() || std::ranges::count(machine.gpus, vendor_nvidia, &Gpu::vendor_id) != 1)
        return nullptr;
    const Gpu& card = *std::ranges::find(machine.gpus, vendor_nvidia, &Gpu::vendor_id);
    const bool ours = card.driver.empty() || card.uses_nvidia_driver();
    return ours && card.kind == GpuKind::discrete && !card.external ? &card : nullptr;
}

std::string to_string(const SwitchAction& action) {
    switch (action.kind) {
    case SwitchAction::load:
        return "load " + action.module;
    case SwitchAction::unload:
        return "unload " + action.module;
    case SwitchAction::check_bound:
        return "bind the driver";
    case SwitchAction::make_nodes:
        return "make the device nodes";
    case SwitchAction::power_on:
        return "switch the power on";
    case SwitchAction::power_off:
        return "switch the power off";
    case SwitchAction::allow_sleep:
        return "allow runtime power management";
    }
    return "";
}

SwitchPlan plan_switch_on(const SwitchState& state) {
    SwitchPlan plan;
    if (state.bbswitch == Bbswitch::off)
        plan.push_back({{SwitchAction::power_on}, {{SwitchAction::power_off}}});
    if (!state.modules.contains("nvidia"))
        plan.push_back({{SwitchAction::load, "nvidia"}, unload_all()});
    if (state.card.driver.empty())
        plan.push_back({{SwitchAction::check_bound}, {}});
    for (const char* module : {"nvidia_drm", "nvidia_uvm"})
        if (!state.modules.contains(module))
            plan.push_back({{SwitchAction::load, module}, {{SwitchAction::unload, module}}});
    if (!plan.empty())
        plan.push_back({{SwitchAction::make_nodes}, {}});
    return plan;
}

Result<SwitchPlan> plan_switch_off(const SwitchState& state) {
    if (state.card.is_default || state.card.drives_display())
        return fail(Error{"it drives a display", EBUSY});
    if (!state.holders.empty())
        return fail(Error{"it is held by " + join(state.holders, ", "), EBUSY});

    SwitchPlan plan;
    for (const char* module : nvidia_modules)
        if (state.modules.contains(module))
            plan.push_back({{SwitchAction::unload, module}, {{SwitchAction::load, module}}});
    if (state.bbswitch == Bbswitch::on)
        plan.push_back({{SwitchAction::power_off}, {}});
    else if (state.bbswitch == Bbswitch::absent && (!plan.empty() || state.card.power.control != "auto"))
        plan.push_back({{SwitchAction::allow_sleep}, {}});
    return plan;
}

Result<> carry_out(const SwitchPlan& plan, const Perform& perform) {
    for (size_t done = 0; done < plan.size(); ++done) {
        const auto result = perform(plan[done].action);
        if (result)
            continue;
        const auto undone = roll_back(std::span(plan).first(done), perform);
        return fail("could not {}: {}; {}", to_string(plan[done].action), result.error().message,
                    undone ? "the card is as it was" : "while going back, " + undone.error().message);
    }
    return {};
}

} // namespace gpurun
