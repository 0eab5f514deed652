#include "isolation/scope.h"

#include <gmock/gmock.h>

namespace gpurun {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::HasSubstr;
using testing::IsSupersetOf;
using testing::Not;

Snapshot workstation() {
    return {{{.address = "first", .driver = "nvidia", .nodes = {"/dev/dri/renderD129"}, .nvidia_minor = 1},
             {.address = "second", .driver = "nvidia", .nodes = {"/dev/dri/renderD130"}, .nvidia_minor = 0},
             {.address = "intel", .driver = "i915", .nodes = {"/dev/dri/renderD128"}}}};
}

TEST(AllowedDevices, HaveOneCardsNodesAndEverythingThatIsNoGpu) {
    const Strings devices = *allowed_devices(workstation(), {"first"});
    EXPECT_THAT(devices, IsSupersetOf({"/dev/char/195:1", "/dev/char/195:255", "/dev/dri/renderD129",
                                       "char-1", "char-511", "block-*"}));
    for (const char* denied :
         {"/dev/char/195:0", "/dev/dri/renderD128", "/dev/dri/renderD130", "char-195", "char-226"})
        EXPECT_THAT(devices, Not(Contains(denied)));
}

TEST(AllowedDevices, HaveNothingOfNvidiasWithoutOneOfItsCards) {
    EXPECT_THAT(*allowed_devices(workstation(), {"intel"}),
                AllOf(Contains("/dev/dri/renderD128"), Not(Contains(HasSubstr("195")))));
}

TEST(AllowedDevices, AreNotGuessed) {
    Snapshot machine = workstation();
    EXPECT_FALSE(allowed_devices(machine, {"third"}));
    machine.gpus[0].nvidia_minor.reset();
    EXPECT_FALSE(allowed_devices(machine, {"first"}));
}

TEST(ScopePlace, StaysInTheUsersSlice) {
    const auto terminal =
        place_scope("0::/user.slice/user-1000.slice/user@1000.service/app.slice/vte-spawn.scope\n", 1000);
    ASSERT_TRUE(terminal);
    EXPECT_EQ(terminal->slice, "user-1000.slice");
    EXPECT_EQ(terminal->part_of, "user@1000.service");
    EXPECT_TRUE(place_scope("1:name=systemd:/\n0::/user.slice/user-1000.slice/session-3.scope\n", 0));
    EXPECT_TRUE(place_scope("0::/system.slice/render.service\n", 0));
}

TEST(ScopePlace, LiftsNobodysLimits) {
    EXPECT_FALSE(place_scope("0::/user.slice/user-1000.slice/session-3.scope\n", 1001));
    EXPECT_FALSE(place_scope("0::/system.slice/web.service\n", 33));
    EXPECT_FALSE(place_scope("0::/system.slice/web.service/user-33.slice/x.scope\n", 33));
    EXPECT_FALSE(place_scope("0::/system.slice/slurmstepd.scope/job_7\n", 1000));
    EXPECT_FALSE(place_scope("0::/system.slice/docker-1f.scope\n", 0));
    EXPECT_FALSE(place_scope("0::/machine.slice/systemd-nspawn@a.service/payload\n", 0));
    EXPECT_FALSE(place_scope("0::/\n", 0));
    EXPECT_FALSE(place_scope("", 0));
}

} // namespace
} // namespace gpurun
