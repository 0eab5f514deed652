#include "tests/daemon/laptop.h"

namespace gpurun {
namespace {

using testing::HasSubstr;

const std::string bus_name = "org.gpurun.Manager1";
const std::string manager_object = "/org/gpurun/Manager1";
const std::string card_object = manager_object + "/gpu/0000_01_00_0";

class Bus : public Laptop {
protected:
    // Gives the answer or the error, as busctl prints it.
    std::string call(const std::string& arguments, const std::string& prefix = "") const {
        return shell(formatted("{0} busctl call {1} {2} {1} {3} 2>&1", prefix, bus_name, manager_object,
                               arguments))
            .output;
    }

    std::string property(const std::string& object, const std::string& property) const {
        return run({"busctl", "get-property", bus_name, object, "org.gpurun.Gpu1", property}).output;
    }

    Background monitor() const {
        Background listener = start({"busctl", "monitor", "--json=short", "--match=type=signal"});
        eventually([&] { return listener.output().contains("Monitoring"); });
        return listener;
    }
};

TEST_F(Bus, DescribesEachGpuWithoutWakingIt) {
    EXPECT_EQ(property(card_object, "Kind"), "s \"discrete\"\n");
    EXPECT_EQ(property(card_object, "PowerStatus"), "s \"suspended\"\n");
    EXPECT_EQ(property(manager_object + "/gpu/0000_00_02_0", "Default"), "b true\n");
    EXPECT_THAT(run({"busctl", "call", bus_name, manager_object, "org.freedesktop.DBus.ObjectManager",
                     "GetManagedObjects"})
                    .output,
                HasSubstr(card_object));
    EXPECT_EQ(call("GetGpu s 0"), "o \"" + card_object + "\"\n");
    EXPECT_THAT(call("GetGpu s 9"), HasSubstr("no GPU '9'"));
    EXPECT_EQ(wakes(card), 0U);
}

TEST_F(Bus, InspectsWithTheCallersRules) {
    write("game", "#!/bin/sh\n", 0755);
    const std::string request = formatted("Inspect assas 1 ./game {} 1 HOME={}", path(), path("home"));
    EXPECT_THAT(call(request), HasSubstr("\"integrated\" false \"" + manager_object + "/gpu/0000_00_02_0\""));
    ASSERT_EQ(run({"gpurunctl", "rule", "set", "game", "discrete"}).status, 0);
    EXPECT_THAT(call(request), HasSubstr("\"discrete\" false \"" + card_object + "\""));
    EXPECT_THAT(call("Inspect assas 1 no-such-program / 0"), HasSubstr("not found"));
    EXPECT_THAT(call("Inspect assas 0 / 0"), HasSubstr("argv is empty"));
}

TEST_F(Bus, AnnouncesLeases) {
    const Background signals = monitor();
    const Background program = start({"gpurun", "-d", "sleep", "600"});
    EXPECT_TRUE(eventually([&] { return signals.output().contains(R"("Leases":{"type":"u","data":1})"); }))
        << signals.output();
    EXPECT_THAT(call("ListLeases"), HasSubstr(formatted("{} \"sleep\"", program.pid())));
    EXPECT_EQ(call("ReleaseLease t 1"), "");
    EXPECT_EQ(property(card_object, "Leases"), "u 0\n");
    EXPECT_TRUE(becomes("power/control", "auto"));
}

TEST_F(Bus, ALeaseEndsWithItsCaller) {
    EXPECT_THAT(call("AcquireLease ss '' player"), testing::StartsWith("th 1 "));
    EXPECT_TRUE(eventually([&] { return wakes(card) == 1; }));
    EXPECT_TRUE(comes_to_have_programs(0));
}

TEST_F(Bus, FollowsHotplug) {
    const Background signals = monitor();
    plug({{"address", "0000:2c:00.0"}, {"id", "1002:744c"}, {"driver", "amdgpu"}, {"sleeps", true}});
    EXPECT_TRUE(eventually([&] { return signals.output().contains("InterfacesAdded"); }));
    const Background program = start({"gpurun", "--gpu", "2c:00.0", "sleep", "600"});
    EXPECT_TRUE(becomes("power/control", "on", "0000:2c:00.0"));
    unplug("0000:2c:00.0");
    EXPECT_TRUE(eventually([&] { return signals.output().contains("InterfacesRemoved"); }));
    EXPECT_TRUE(eventually([&] { return list_directory(path("run/power")).empty(); }));
    EXPECT_EQ(stop_daemon(), 0) << daemon().output();
}

TEST_F(Bus, ReloadNamesABrokenSetting) {
    EXPECT_EQ(call("Reload"), "");
    write("etc/config.toml", "[power]\nwake_grace = \"soon\"\n");
    EXPECT_THAT(call("Reload"), HasSubstr("config.toml:2"));
}

TEST_F(Bus, AnotherUserMayLookButNotInterfere) {
    if (geteuid() != 0)
        GTEST_SKIP() << "only root can act as another user";
    const std::string nobody = "setpriv --reuid=65534 --regid=65534 --clear-groups";
    const Background program = start({"gpurun", "-d", "sleep", "600"});
    ASSERT_TRUE(comes_to_have_programs(1));
    EXPECT_THAT(call("ListLeases", nobody), HasSubstr(formatted("{} \"\"", program.pid())));
    EXPECT_THAT(call("ReleaseLease t 1", nobody), testing::ContainsRegex("polkit|Access denied"));
    EXPECT_THAT(call("Reload", nobody), testing::ContainsRegex("polkit|Access denied"));
    EXPECT_EQ(programs().size(), 1U);
}

} // namespace
} // namespace gpurun
