#include "tests/daemon/laptop.h"
#include "wire/channel.h"

#include <filesystem>

namespace gpurun {
namespace {

using testing::HasSubstr;

class Leases : public Laptop {};

TEST_F(Leases, TheCardIsHeldUntilTheProgramOpensItAndThenLeftToTheKernel) {
    Background program = start({"gpurun", "-d", "sh", "-c",
                                formatted("{}; exec 3</dev/nvidia0; {}; exec 3<&-; sleep 600",
                                          wait_for("open"), wait_for("close"))});
    EXPECT_TRUE(becomes("power/control", "on"));
    EXPECT_TRUE(becomes("power/runtime_status", "active"));
    proceed("open");
    EXPECT_TRUE(becomes("power/control", "auto"));
    EXPECT_EQ(programs().at(0).value("uses", Strings{}), Strings{card});
    proceed("close");
    EXPECT_TRUE(becomes("power/runtime_status", "suspended"));
    EXPECT_EQ(programs().at(0).value("uses", Strings{}), Strings{});
    EXPECT_EQ(wakes(card), 1U);
}

TEST_F(Leases, AnIntegratedLaunchLeavesTheCardAlone) {
    EXPECT_EQ(shell("gpurun true && gpurun -i true && gpurun -nd true && gpurun sh -c true").status, 0);
    EXPECT_EQ(run({"gpurun", "-d", "no-such-program"}).status, 127);
    EXPECT_EQ(wakes(card), 0U);
}

TEST_F(Leases, StatusShowsAProgramThatStrayedFromItsGpu) {
    Background program = start({"gpurun", "-i", "sh", "-c", "exec sleep 600 </dev/nvidia0"});
    ASSERT_TRUE(comes_to_have_programs(1));
    EXPECT_EQ(programs().at(0).value("given", Strings{}), Strings{"0000:00:02.0"});
    EXPECT_EQ(programs().at(0).value("uses", Strings{}), Strings{card});
}

TEST_F(Leases, TheHoldEndsAfterTheGraceTime) {
    stop_daemon();
    write("etc/config.toml", "[power]\nwake_grace = \"100ms\"\n");
    start_daemon();
    Background program = start({"gpurun", "-d", "sleep", "600"});
    EXPECT_TRUE(eventually([&] { return wakes(card) == 1; }));
    EXPECT_TRUE(becomes("power/runtime_status", "suspended"));
    EXPECT_EQ(programs().size(), 1U);
}

TEST_F(Leases, FollowALauncherThatForksAndExits) {
    Background launcher = start({"gpurun", "-d", "sh", "-c", "{ " + wait_for("end") + "; } &"});
    EXPECT_EQ(launcher.wait(), 0);
    EXPECT_TRUE(becomes("power/control", "on"));
    EXPECT_EQ(programs().size(), 1U);
    proceed("end");
    EXPECT_TRUE(comes_to_have_programs(0));
    EXPECT_TRUE(becomes("power/control", "auto"));
}

TEST_F(Leases, FollowAProgramThatClosesItsDescriptors) {
    Background program = start({"gpurun", "-d", "bash", "-c", "exec 50>&-; echo closed; exec sleep 600"});
    ASSERT_TRUE(eventually([&] { return program.output().contains("closed"); }));
    EXPECT_TRUE(comes_to_have_programs(1));
    kill(program.pid(), SIGKILL);
    EXPECT_TRUE(comes_to_have_programs(0));
    EXPECT_TRUE(becomes("power/control", "auto"));
}

TEST_F(Leases, SurviveAKilledDaemonWhichLeavesNoCardOn) {
    Background program = start({"gpurun", "-d", "sleep", "600"});
    ASSERT_TRUE(becomes("power/control", "on"));
    stop_daemon(SIGKILL);
    start_daemon();
    EXPECT_EQ(attribute(card, "power/control"), "auto");
    EXPECT_EQ(programs().at(0).value("pid", 0), program.pid());
    kill(program.pid(), SIGKILL);
    EXPECT_TRUE(comes_to_have_programs(0));
}

TEST_F(Leases, ACardIsHandedBackWhenTheDaemonStopsOrAfterItCrashed) {
    for (const int signal : {SIGTERM, SIGKILL}) {
        Background program = start({"gpurun", "-d", "sleep", "600"});
        ASSERT_TRUE(becomes("power/control", "on"));
        stop_daemon(signal);
        if (signal == SIGKILL)
            run({"gpurund", "--hand-back"});
        EXPECT_EQ(attribute(card, "power/control"), "auto");
        start_daemon();
    }
}

TEST_F(Leases, ACardThatSomeoneElseForcedOnStaysOn) {
    must(write_attribute(testbed.root() + "/sys/bus/pci/devices/" + card + "/power/control", "on\n"));
    EXPECT_EQ(run({"gpurun", "-d", "true"}).status, 0);
    stop_daemon();
    EXPECT_EQ(attribute(card, "power/control"), "on");
}

TEST_F(Leases, AProgramStartsWhileTheDaemonHangs) {
    kill(daemon().pid(), SIGSTOP);
    const Captured launch = run({"gpurun", "-d", "printenv", "GPURUN_GPU"});
    EXPECT_EQ(launch.output + launch.error, card + "\n");
}

TEST_F(Leases, MissingNodesAreMadeBeforeTheProgramStarts) {
    for (const char* node : {"nvidia0", "nvidiactl", "nvidia-uvm"})
        std::filesystem::remove(testbed.root() + "/dev/" + node);
    EXPECT_EQ(run({"gpurun", "-d", "ls", "/dev/nvidia0", "/dev/nvidiactl", "/dev/nvidia-uvm"}).status, 0)
        << daemon().output();
}

TEST_F(Leases, MalformedRequestsAreRefused) {
    for (const char* text :
         {R"({"call":"lease"})", R"({"call":7})", R"({"call":"lease","gpu":"../x"})", "{}"}) {
        const Channel channel = must(connect_to_daemon(environment));
        must(channel.send(must(parse_json(text))));
        const auto answer = channel.receive(Clock::now() + std::chrono::seconds(30));
        EXPECT_TRUE(!answer && answer.error().code != ETIMEDOUT && answer.error().code != ECONNRESET) << text;
    }
}

TEST_F(Leases, ManyLaunchesLeaveNoDescriptorOrFileBehind) {
    const std::string descriptors = formatted("/proc/{}/fd", daemon().pid());
    const size_t before = list_directory(descriptors).size();
    EXPECT_EQ(shell("seq 100 | xargs -P8 -n1 gpurun -d true").status, 0);
    EXPECT_TRUE(eventually([&] { return list_directory(descriptors).size() <= before; }));
    EXPECT_TRUE(eventually([&] { return list_directory(path("run/leases")).empty(); }));
    EXPECT_TRUE(becomes("power/control", "auto"));
    EXPECT_EQ(stop_daemon(), 0) << daemon().output();
}

TEST_F(Leases, ASecondDaemonIsRefused) {
    EXPECT_THAT(run({"gpurund"}).error, HasSubstr("already running"));
}

std::string control_after_allowing_sleep(const std::string& name, const std::string& address) {
    const Simulation machine(name, WithDaemon::no);
    machine.testbed.write("/sys/bus/pci/devices/" + address + "/power/control", "on\n");
    EXPECT_EQ(machine.run({"gpurund", "--allow-sleep"}).status, 0);
    return machine.attribute(address, "power/control");
}

TEST(AllowSleep, CoversEveryFunctionOfAHybridMachinesCard) {
    EXPECT_EQ(control_after_allowing_sleep("laptop", "0000:01:00.0"), "auto");
    EXPECT_EQ(control_after_allowing_sleep("laptop", "0000:01:00.1"), "auto");
}

TEST(AllowSleep, LeavesAloneDisplaysVfioAndServers) {
    EXPECT_EQ(control_after_allowing_sleep("desktop", "0000:01:00.0"), "on");
    EXPECT_EQ(control_after_allowing_sleep("unusable-cards", "0000:02:00.0"), "on");
    EXPECT_EQ(control_after_allowing_sleep("server", "0000:41:00.0"), "on");
}

} // namespace
} // namespace gpurun
