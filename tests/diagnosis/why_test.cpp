#include "tests/diagnosis/patient.h"

#include "base/files.h"

namespace gpurun {
namespace {

TEST(Why, ASleepingCardNeedsNoExplanation) {
    const Patient laptop;
    laptop.set(card, "power/runtime_active_time", "1000");
    laptop.set(card, "power/runtime_suspended_time", "9000");
    EXPECT_THAT(verdicts(laptop.causes()), IsEmpty());
    EXPECT_THAT(laptop.run({"gpurunctl", "why"}).output,
                HasSubstr("(0000:01:00.0) is asleep (D3cold), and has slept 90% of the time since boot."));
}

TEST(Why, TellsHavingItOpenFromKeepingItAwake) {
    const Patient laptop;
    const Background idle = laptop.hold("idle", {"/dev/nvidiactl"});
    const Background shell = laptop.hold("gnome-shell", {"/dev/nvidia0", "/dev/dri/card1"});
    const Background editor = laptop.hold("zed", {"/dev/nvidia0", "/dev/nvidiactl"});
    const Background trainer = laptop.hold("python3", {"/dev/nvidia0", "/dev/nvidia-uvm"});
    const Background other = laptop.hold("elsewhere", {"/dev/dri/renderD128"});
    laptop.wait_for("active");
    const Json causes = laptop.causes();
    ASSERT_THAT(verdicts(causes), ElementsAre("compute: keeps-awake", "holder: may-keep-awake",
                                              "holder: may-keep-awake", "holder: harmless"));
    EXPECT_EQ(causes[0]["pids"], Json({trainer.pid()}));
    EXPECT_EQ(causes[1]["pids"], Json({editor.pid()}));
    EXPECT_EQ(causes[2]["pids"], Json({shell.pid()}));
    EXPECT_EQ(causes[3]["pids"], Json({idle.pid()}));
    EXPECT_THAT(field(causes, "holder", "remedy"), HasSubstr("gpurun --integrated"));

    laptop.set_runtime_d3("Enabled (coarse-grained)");
    EXPECT_EQ(laptop.causes()[0]["effect"], "keeps-awake");
    EXPECT_EQ(laptop.causes()[2]["effect"], "keeps-awake");
}

TEST(Why, KnowsMonitorsThePersistenceDaemonAndSound) {
    const Patient laptop;
    laptop.set_runtime_d3("Enabled (coarse-grained)");
    for (const char* node : {"controlC1", "pcmC1D3p"}) {
        laptop.testbed.make_directory(formatted("/sys/bus/pci/devices/{}/sound/card1/{}", audio, node));
        laptop.testbed.write(formatted("/dev/snd/{}", node), "");
    }
    const Background monitor = laptop.hold("nvtop", {"/dev/nvidia0", "/dev/nvidia-uvm"});
    const Background daemon = laptop.hold("nvidia-persistenced", {"/dev/nvidia0"});
    const Background player = laptop.hold("pipewire", {"/dev/snd/pcmC1D3p"});
    const Background mixer = laptop.hold("wireplumber", {"/dev/snd/controlC1"});
    laptop.wait_for("active");
    const Json causes = laptop.causes();
    EXPECT_THAT(verdicts(causes), ElementsAre("persistence-daemon: keeps-awake", "monitor: keeps-awake",
                                              "sound: keeps-awake", "holder: harmless"));
    EXPECT_THAT(field(causes, "persistence-daemon", "command"),
                HasSubstr("disable --now nvidia-persistenced"));
}

TEST(Why, GroupsLikeProcessesAndBlamesOnlyTheirCard) {
    const Patient server("cuda-4");
    std::vector<Background> workers;
    workers.reserve(5);
    for (int i = 0; i < 5; ++i)
        workers.push_back(server.hold("worker", {"/dev/nvidia2", "/dev/nvidiactl", "/dev/nvidia-uvm"}));
    const Json cards = server.run_json({"gpurunctl", "why", "--json"}).at("gpus");
    ASSERT_EQ(cards.size(), 4U);
    EXPECT_THAT(field(cards[2]["causes"], "compute"), HasSubstr("worker (5 processes: "));
    EXPECT_EQ(cards[2]["holders"].size(), 5U);
    EXPECT_EQ(cards[1]["holders"].size(), 0U);
    EXPECT_THAT(server.run({"gpurunctl", "why"}).output,
                AllOf(HasSubstr("not hybrid"), Not(HasSubstr("--fix"))));
}

TEST(Why, AProgramsNameStaysText) {
    const Patient laptop;
    const Background holder = laptop.hold("\033[2J\n\xff$(x)", {"/dev/nvidia0"});
    laptop.wait_for("active");
    for (const char* command : {"why", "watch --duration 0"})
        EXPECT_THAT(laptop.shell(formatted("gpurunctl {}", command)).output,
                    AllOf(HasSubstr("\\x1b[2J\\n"), Not(HasSubstr("\033"))));
    EXPECT_EQ(laptop.why()["holders"][0]["pid"], holder.pid());
}

TEST(Why, ALeaseIsNotMistakenForAForcedCard) {
    Patient laptop;
    laptop.write("etc/config.toml", "[power]\nwake_grace = \"5m\"\n");
    laptop.start_daemon();
    const Background game = laptop.start({"gpurun", "-d", "sleep", "600"});
    laptop.wait_for("active");
    EXPECT_TRUE(eventually([&] { return verdicts(laptop.causes()) == Strings{"lease: keeps-awake"}; }))
        << dump_json(laptop.causes());
    EXPECT_THAT(verdicts(laptop.faults()), IsEmpty());
}

TEST(Why, NamesTheDisplay) {
    EXPECT_THAT(field(Patient("docked").causes(), "display"), HasSubstr("HDMI-A-1"));
    const Json causes = Patient("mux").causes();
    EXPECT_THAT(verdicts(causes), ElementsAre("display: keeps-awake"));
    EXPECT_THAT(field(causes, "display", "remedy"), HasSubstr("MUX"));
}

TEST(Why, ExplainsD3hot) {
    const Patient laptop;
    laptop.set(card, "power_state", "D3hot");
    EXPECT_THAT(verdicts(laptop.causes()), ElementsAre("d3hot: sleeps-lightly"));
    laptop.set(card, "d3cold_allowed", "0");
    EXPECT_THAT(verdicts(laptop.causes()), ElementsAre("d3cold-forbidden: sleeps-lightly"));
    laptop.set(card, "d3cold_allowed", "1");
    laptop.set(bridge, "power/control", "on");
    EXPECT_THAT(field(laptop.causes(), "bridge"), HasSubstr(bridge));
    laptop.testbed.write("/proc/cmdline", "quiet pcie_port_pm=off\n");
    EXPECT_THAT(field(laptop.causes(), "bridge"), HasSubstr("pcie_port_pm=off"));
}

TEST(Why, NamesTheOptionOfAnOpenDriver) {
    const Patient laptop("amd-amd");
    laptop.keep_awake("0000:03:00.0");
    laptop.testbed.write("/sys/module/amdgpu/parameters/runpm", "0\n");
    laptop.testbed.write("/proc/cmdline", "ro amdgpu.runpm=0\n");
    EXPECT_THAT(field(laptop.causes(), "driver-setting"), HasSubstr("runpm=0 in the kernel command line"));
}

TEST(Why, AdmitsWhenItSeesNoCause) {
    const Patient laptop;
    laptop.keep_awake();
    EXPECT_THAT(verdicts(laptop.causes()), ElementsAre("unexplained: may-keep-awake"));
}

TEST(Why, RefusesAGpuThatItCannotExplain) {
    const Patient laptop;
    EXPECT_EQ(laptop.run({"gpurunctl", "why", card}).status, 0);
    for (const char* wrong : {"1", "9", "nonsense"}) {
        const Captured refusal = laptop.run({"gpurunctl", "why", wrong});
        EXPECT_EQ(refusal.status, 1);
        EXPECT_EQ(std::ranges::count(refusal.error, '\n'), 1) << refusal.error;
    }
    EXPECT_EQ(Patient("no-gpu").run({"gpurunctl", "why"}).output, "This machine has no discrete card.\n");
}

TEST(Why, StatusDoesNotAskADesktopsCardToSleep) {
    EXPECT_THAT(Patient("desktop").run({"gpurunctl", "status"}).output,
                testing::Not(HasSubstr("cannot sleep")));
}

} // namespace
} // namespace gpurun
