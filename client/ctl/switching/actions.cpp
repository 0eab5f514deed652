#include "client/ctl/switching/actions.h"

#include "base/files.h"
#include "base/process.h"
#include "switching/state.h"

namespace gpurun {
namespace {

// bbswitch reports success for a request that it ignores.
Result<> set_bbswitch(const Gpu& card, Bbswitch wanted) {
    if (auto written = write_attribute(bbswitch_path, wanted == Bbswitch::on ? "ON" : "OFF"); !written)
        return written;
    if (read_bbswitch(card) != wanted)
        return fail("bbswitch did not obey (see the kernel's log)");
    return {};
}

// The driver's start and end set off udev rules, which load further modules and set power/control.
Result<> run_and_settle(const Strings& argv) {
    auto result = run_tool(argv);
    std::ignore = run_tool({"udevadm", "settle", "--timeout=5"}); // Unrelated devices may keep udev busy.
    return result;
}

} // namespace

Result<> perform_switch_action(const SwitchAction& action, const Gpu& card) {
    switch (action.kind) {
    case SwitchAction::load:
        return run_and_settle({"modprobe", action.module});
    case SwitchAction::unload:
        // Not modprobe -r, which goes on to other modules.
        return module_is_loaded(action.module) ? run_and_settle({"rmmod", action.module}) : Result<>();
    case SwitchAction::check_bound:
        if (base_name(link_target(card.sysfs_path + "/driver")) != "nvidia")
            return fail("nvidia did not take the card (see the kernel's log)");
        return {};
    case SwitchAction::make_nodes:
        if (auto made = run_tool({"nvidia-modprobe", "-c", "0"}); !made)
            return made;
        return run_tool({"nvidia-modprobe", "-u", "-c", "0"});
    case SwitchAction::power_on:
        return set_bbswitch(card, Bbswitch::on);
    case SwitchAction::power_off:
        return set_bbswitch(card, Bbswitch::off);
    case SwitchAction::allow_sleep:
        return write_attribute(card.sysfs_path + "/power/control", "auto");
    }
    return {};
}

} // namespace gpurun
