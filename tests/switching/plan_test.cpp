#include "switching/plan.h"

#include <gmock/gmock.h>

namespace gpurun {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

Gpu old_card(const std::string& driver) {
    return {
        .address = "0000:01:00.0", .vendor_id = vendor_nvidia, .driver = driver, .kind = GpuKind::discrete};
}

Snapshot laptop_with(std::vector<Gpu> cards) {
    cards.push_back({.vendor_id = vendor_intel, .driver = "i915", .kind = GpuKind::integrated});
    return {cards};
}

SwitchState switched_on() {
    return {old_card("nvidia"), {"nvidia", "nvidia_drm", "nvidia_modeset", "nvidia_uvm"}, Bbswitch::on};
}

SwitchState switched_off() {
    return {old_card(""), {}, Bbswitch::off};
}

struct Trial {
    Strings actions;
    std::string error;
};

Trial try_plan(const SwitchPlan& plan, const std::set<std::string>& failing = {}) {
    Trial trial;
    const auto result = carry_out(plan, [&](const SwitchAction& action) -> Result<> {
        trial.actions.push_back(to_string(action));
        if (failing.contains(to_string(action)))
            return fail("refused");
        return {};
    });
    if (!result)
        trial.error = result.error().message;
    return trial;
}

TEST(SwitchableCard, IsTheBuiltInNvidiaCardWithItsOwnDriverOrNone) {
    EXPECT_TRUE(switchable_card(laptop_with({old_card("nvidia")})));
    EXPECT_TRUE(switchable_card(laptop_with({old_card("")})));
    EXPECT_FALSE(switchable_card(laptop_with({old_card("nouveau")})));
    EXPECT_FALSE(switchable_card(laptop_with({old_card("vfio-pci")})));
    EXPECT_FALSE(switchable_card(laptop_with({old_card("nvidia"), old_card("nvidia")})));
    EXPECT_FALSE(switchable_card(Snapshot{{old_card("nvidia")}}));

    Gpu external = old_card("nvidia");
    external.external = true;
    EXPECT_FALSE(switchable_card(laptop_with({external})));
}

TEST(SwitchOn, GivesPowerBeforeTheDriverAndIncludesUvm) {
    EXPECT_THAT(try_plan(plan_switch_on(switched_off())).actions,
                ElementsAre("switch the power on", "load nvidia", "bind the driver", "load nvidia_drm",
                            "load nvidia_uvm", "make the device nodes"));
}

TEST(SwitchOn, DoesOnlyWhatIsMissing) {
    SwitchState state = switched_on();
    EXPECT_THAT(plan_switch_on(state), IsEmpty());
    state.modules.erase("nvidia_uvm");
    EXPECT_THAT(try_plan(plan_switch_on(state)).actions,
                ElementsAre("load nvidia_uvm", "make the device nodes"));
}

TEST(SwitchOn, AFailureLeavesTheCardOff) {
    const Trial trial = try_plan(plan_switch_on(switched_off()), {"bind the driver"});
    EXPECT_THAT(std::span(trial.actions).last(2), ElementsAre("unload nvidia", "switch the power off"));
    EXPECT_THAT(trial.actions, testing::Not(testing::Contains("load nvidia_drm")));
    EXPECT_EQ(trial.error, "could not bind the driver: refused; the card is as it was");
}

TEST(SwitchOn, NeverCutsPowerUnderADriverThatStays) {
    const Trial trial = try_plan(plan_switch_on(switched_off()), {"load nvidia_uvm", "unload nvidia"});
    EXPECT_EQ(trial.actions.back(), "unload nvidia");
    EXPECT_THAT(trial.error, HasSubstr("while going back, could not unload nvidia"));
}

TEST(SwitchOff, UnloadsUvmAndTheRestBeforeCuttingPower) {
    EXPECT_THAT(try_plan(*plan_switch_off(switched_on())).actions,
                ElementsAre("unload nvidia_uvm", "unload nvidia_drm", "unload nvidia_modeset",
                            "unload nvidia", "switch the power off"));
    EXPECT_THAT(*plan_switch_off(switched_off()), IsEmpty());
}

TEST(SwitchOff, LeavesTheRestToTheKernelWithoutBbswitch) {
    SwitchState state = switched_on();
    state.bbswitch = Bbswitch::absent;
    EXPECT_EQ(try_plan(*plan_switch_off(state)).actions.back(), "allow runtime power management");
    state.modules.clear();
    state.card.power.control = "auto";
    EXPECT_THAT(*plan_switch_off(state), IsEmpty());
}

TEST(SwitchOff, CatchesACardThatCameBackWithoutADriver) {
    SwitchState state = switched_off();
    state.bbswitch = Bbswitch::on;
    EXPECT_THAT(try_plan(*plan_switch_off(state)).actions, ElementsAre("switch the power off"));
}

TEST(SwitchOff, RefusesWhileTheCardIsHeldOrShowsAPicture) {
    SwitchState held = switched_on();
    held.holders = {"Xorg (812)"};
    EXPECT_EQ(plan_switch_off(held).error().message, "it is held by Xorg (812)");

    SwitchState displaying = switched_on();
    displaying.card.connectors = {{"HDMI-A-1", true, true}};
    EXPECT_EQ(plan_switch_off(displaying).error().code, EBUSY);
}

TEST(SwitchOff, StopsAtTheFirstFailureAndReloadsInReverse) {
    EXPECT_THAT(try_plan(*plan_switch_off(switched_on()), {"unload nvidia_modeset"}).actions,
                ElementsAre("unload nvidia_uvm", "unload nvidia_drm", "unload nvidia_modeset",
                            "load nvidia_drm", "load nvidia_uvm"));
}

} // namespace
} // namespace gpurun
