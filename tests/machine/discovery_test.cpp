#include "base/files.h"
#include "tests/simulator/simulation.h"

#include <gmock/gmock.h>

namespace gpurun {
namespace {

using testing::HasSubstr;

struct Fixture {
    std::string machine;
    Strings gpus;         // In index order: address, kind, and "default" for that one.
    std::string discrete; // Where --discrete leads; empty if it is refused.
};

const std::vector<Fixture> fixtures{
    {"laptop", {"0000:01:00.0 discrete", "0000:00:02.0 integrated default"}, "0000:01:00.0"},
    {"amd-nvidia", {"0000:01:00.0 discrete", "0000:65:00.0 integrated default"}, "0000:01:00.0"},
    {"amd-amd", {"0000:03:00.0 discrete", "0000:65:00.0 integrated default"}, "0000:03:00.0"},
    {"intel-arc", {"0000:00:02.0 integrated default", "0000:03:00.0 discrete"}, "0000:03:00.0"},
    {"nouveau", {"0000:01:00.0 discrete", "0000:00:02.0 integrated default"}, "0000:01:00.0"},
    {"mux", {"0000:01:00.0 discrete default", "0000:00:02.0 integrated"}, "0000:01:00.0"},
    {"docked", {"0000:01:00.0 discrete", "0000:00:02.0 integrated default"}, "0000:01:00.0"},
    {"desktop", {"0000:01:00.0 discrete default", "0000:00:02.0 integrated"}, "0000:01:00.0"},
    {"unlike-cards",
     {"0000:00:02.0 integrated default", "0000:01:00.0 discrete", "0000:05:00.0 discrete"},
     "0000:05:00.0"},
    {"twin-cards",
     {"0000:01:00.0 discrete", "0000:02:00.0 discrete", "0000:00:02.0 integrated default"},
     "0000:01:00.0"},
    {"egpu",
     {"0000:01:00.0 discrete", "0000:00:02.0 integrated default", "0000:2c:00.0 discrete"},
     "0000:2c:00.0"},
    {"unusable-cards",
     {"0000:01:00.0 discrete", "0000:00:02.0 integrated default", "0000:02:00.0 discrete"},
     ""},
    {"server",
     {"0000:41:00.0 discrete", "10000:01:00.0 discrete", "0000:03:00.0 other default"},
     "0000:41:00.0"},
    {"one-gpu", {"0000:00:02.0 integrated default"}, ""},
    {"arm-board", {"fec00000.v3d integrated default"}, ""},
    {"no-gpu", {}, ""},
};

class EveryMachine : public testing::TestWithParam<Fixture> {};

TEST_P(EveryMachine, IsListedAndLaunchedOn) {
    Simulation machine(GetParam().machine, WithDaemon::no);
    const Json listing = machine.run_json({"gpurunctl", "list", "--json"});
    Strings gpus;
    for (const Json& gpu : listing.at("gpus")) {
        EXPECT_EQ(gpu.value("index", 99U), gpus.size());
        EXPECT_NE(gpu.value("name", ""), "");
        gpus.push_back(formatted("{} {}{}", gpu.value("pci", ""), gpu.value("kind", ""),
                                 gpu.value("default", false) ? " default" : ""));
    }
    EXPECT_EQ(gpus, GetParam().gpus);
    EXPECT_NE(listing.value("host", ""), "");

    const Captured discrete = machine.run({"gpurun", "-d", "printenv", "GPURUN_GPU"});
    EXPECT_EQ(trim(discrete.output), GetParam().discrete);
    EXPECT_EQ(discrete.status, GetParam().discrete.empty() ? 125 : 0) << discrete.error;

    const Captured automatic = machine.run({"gpurun", "echo", "started"});
    EXPECT_EQ(automatic.output + automatic.error, "started\n");
    EXPECT_EQ(machine.run({"gpurunctl", "status"}).status, 0);
}

INSTANTIATE_TEST_SUITE_P(Discovery, EveryMachine, testing::ValuesIn(fixtures), [](const auto& test) {
    std::string name = test.param.machine;
    std::ranges::replace(name, '-', '_');
    return name;
});

Json listed(const Simulation& machine, size_t index) {
    return machine.run_json({"gpurunctl", "list", "--json"}).at("gpus").at(index);
}

TEST(Discovery, DescribesACard) {
    const Json card = listed(Simulation("laptop", WithDaemon::no), 0);
    EXPECT_THAT(card.value("name", ""), HasSubstr("RTX 3050"));
    EXPECT_EQ(card.value("driver", ""), "nvidia");
    EXPECT_EQ(card.value("power", ""), "suspended");
    EXPECT_THAT(card.value("nodes", Strings{}), testing::Contains("/dev/dri/renderD129"));
    EXPECT_EQ(card.at("connectors").at(0).value("name", ""), "HDMI-A-1");
}

TEST(Discovery, KeepsDrivingADisplayApartFromBeingTheDefault) {
    const Json card = listed(Simulation("docked", WithDaemon::no), 0);
    EXPECT_TRUE(card.value("drives_display", false));
    EXPECT_FALSE(card.value("default", true));
}

TEST(Discovery, MarksAnExternalCard) {
    EXPECT_TRUE(listed(Simulation("egpu", WithDaemon::no), 2).value("external", false));
}

TEST(Discovery, SaysWhyACardCannotBeChosen) {
    Simulation machine("unusable-cards", WithDaemon::no);
    EXPECT_THAT(machine.run({"gpurun", "--gpu", "0", "true"}).error, HasSubstr("has no driver"));
    EXPECT_THAT(machine.run({"gpurun", "--gpu", "2", "true"}).error, HasSubstr("vfio"));
}

TEST(Discovery, FindsAGpuByIndexAddressOrUuid) {
    Simulation server("server", WithDaemon::no);
    const std::string uuid = listed(server, 1).at("uuid");
    for (const std::string& id : Strings{"1", "10000:01:00.0", "00010000:01:00.0", uuid, lowercase(uuid)})
        EXPECT_EQ(server.run({"gpurun", "--gpu", id, "printenv", "GPURUN_GPU"}).output, "10000:01:00.0\n")
            << id;
    EXPECT_EQ(server.run({"gpurun", "--gpu", "41:00.0", "printenv", "GPURUN_GPU"}).output, "0000:41:00.0\n");
}

// Each of these makes the kernel or the driver resume a sleeping card.
TEST(Discovery, OpensNothingThatWakesACard) {
    Simulation laptop("laptop", WithDaemon::no);
    laptop.environment.set("ASAN_OPTIONS", "verify_asan_link_order=0:detect_leaks=0"); // It cannot be traced.
    const Captured traced = laptop.run({"strace", "-f", "-e", "trace=open,openat", "-o", "trace", "sh", "-c",
                                        "gpurunctl list && gpurunctl status && gpurun true"});
    ASSERT_EQ(traced.status, 0) << traced.error;
    const std::string trace = must(read_file(laptop.path("trace")));
    EXPECT_THAT(trace, HasSubstr("0000:01:00.0/power/runtime_status"));
    for (const char* waking :
         {"/config\"", "/dev/dri/", "/dev/nvidia", "/information", "current_link", "/rom\""})
        EXPECT_FALSE(trace.contains(waking)) << waking;
    EXPECT_EQ(laptop.wakes("0000:01:00.0"), 0U);
}

} // namespace
} // namespace gpurun
