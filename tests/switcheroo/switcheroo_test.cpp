#include "tests/simulator/simulation.h"

#include <gmock/gmock.h>

namespace gpurun {
namespace {

using testing::HasSubstr;

const std::string service = "net.hadess.SwitcherooControl";
const std::string object = "/net/hadess/SwitcherooControl";

Json property(const Simulation& machine, const std::string& name) {
    return machine.run_json(
        {"busctl", "--json=short", "get-property", service, object, service, name})["data"];
}

// Gives "default", "discrete" or both for each GPU, with its environment.
Strings published(const Simulation& machine) {
    Strings gpus;
    for (const Json& gpu : property(machine, "GPUs"))
        gpus.push_back(formatted("{}{}{}", gpu["Default"]["data"] == true ? "default " : "",
                                 gpu["Discrete"]["data"] == true ? "discrete " : "",
                                 join(gpu["Environment"]["data"].get<Strings>(), " ")));
    return gpus;
}

pid_t name_owner(const Simulation& machine) {
    const Captured reply = machine.run({"busctl", "--json=short", "call", "org.freedesktop.DBus", "/",
                                        "org.freedesktop.DBus", "GetConnectionUnixProcessID", "s", service});
    return reply.status == 0 ? must(parse_json(reply.output))["data"][0].get<pid_t>() : 0;
}

const std::string nvidia =
    "__GLX_VENDOR_LIBRARY_NAME nvidia __NV_PRIME_RENDER_OFFLOAD 1 __VK_LAYER_NV_optimus NVIDIA_only";

TEST(Switcheroo, PublishesALaptopWithoutWakingIt) {
    Simulation laptop("laptop");
    EXPECT_THAT(published(laptop),
                testing::UnorderedElementsAre("default DRI_PRIME pci-0000_00_02_0", "discrete " + nvidia));
    EXPECT_EQ(property(laptop, "HasDualGpu"), true);
    EXPECT_EQ(property(laptop, "NumGPUs"), 2);
    EXPECT_EQ(laptop.wakes("0000:01:00.0"), 0U);
}

TEST(Switcheroo, KeepsDiscreteAndDefaultApart) {
    EXPECT_THAT(published(Simulation("desktop")),
                testing::UnorderedElementsAre(testing::StartsWith("default discrete "),
                                              testing::EndsWith("DRI_PRIME pci-0000_00_02_0")));
}

TEST(Switcheroo, ListsTheBestDiscreteCardFirst) {
    Simulation machine("unlike-cards");
    const std::string best = machine.run({"gpurun", "-d", "printenv", "GPURUN_GPU"}).output;
    const std::string first =
        machine.run({"switcherooctl", "launch", "gpurun", "printenv", "GPURUN_GPU"}).output;
    EXPECT_NE(best, "");
    EXPECT_EQ(first, best);
}

TEST(Switcheroo, ServesTheDistributionsClient) {
    Simulation laptop("laptop");
    EXPECT_THAT(laptop.run({"switcherooctl", "list"}).output,
                testing::ContainsRegex("Device: 1\n  Name: .*RTX 3050"));
    EXPECT_EQ(laptop.run({"switcherooctl", "launch", "printenv", "__NV_PRIME_RENDER_OFFLOAD"}).output, "1\n");
    EXPECT_EQ(laptop.run({"switcherooctl", "launch", "-g", "0", "printenv", "DRI_PRIME"}).output,
              "pci-0000_00_02_0\n");
}

TEST(Switcheroo, AnnouncesAnAddedCard) {
    Simulation machine("one-gpu");
    EXPECT_EQ(property(machine, "HasDualGpu"), false);
    const Background monitor = machine.start({"gdbus", "monitor", "--system", "--dest", service});
    ASSERT_TRUE(eventually([&] { return monitor.output().contains("is owned by"); }));
    machine.plug({{"address", "0000:05:00.0"}, {"id", "1002:73ff"}, {"driver", "amdgpu"}});
    EXPECT_TRUE(eventually([&] { return monitor.output().contains("'HasDualGpu': <true>"); }))
        << monitor.output();
}

TEST(Switcheroo, StandsAsideWhileSwitcherooControlRuns) {
    Simulation laptop("laptop", WithDaemon::no);
    std::optional<Background> original(laptop.start({"/usr/libexec/switcheroo-control"}));
    ASSERT_TRUE(eventually([&] { return name_owner(laptop) == original->pid(); })) << original->output();
    laptop.start_daemon();
    EXPECT_EQ(name_owner(laptop), original->pid());
    EXPECT_THAT(laptop.daemon().output(), HasSubstr("standing aside"));

    original.reset();
    EXPECT_TRUE(eventually([&] { return name_owner(laptop) == laptop.daemon().pid(); }));
    const Background replacing = laptop.start({"/usr/libexec/switcheroo-control", "--replace"});
    EXPECT_TRUE(eventually([&] { return name_owner(laptop) == replacing.pid(); }));
}

} // namespace
} // namespace gpurun
