// What users of other tools have reported, each with the address of a report.
#include "tests/diagnosis/patient.h"

#include "base/files.h"
#include "holders/holders.h"
#include "switching/plan.h"

#include <sys/inotify.h>

namespace gpurun {
namespace {

// https://github.com/Syllo/nvtop/issues/230
TEST(Reported, MonitoringOpensNothingThatWakesTheCard) {
    Patient laptop;
    const UniqueFd opens(inotify_init1(IN_CLOEXEC));
    Strings traps{"/dev/nvidia0",        "/dev/nvidiactl",
                  "/dev/nvidia-uvm",     "/dev/dri/card1",
                  "/dev/dri/renderD129", "/proc/driver/nvidia/gpus/" + card + "/information",
                  "/proc/acpi/bbswitch"};
    laptop.testbed.write(traps.back(), card + " ON\n");
    for (const std::string& device : {card, audio, bridge})
        for (const char* name : {"config", "current_link_speed", "max_link_width", "rom", "label"}) {
            laptop.set(device, name, "");
            traps.push_back(formatted("/sys/bus/pci/devices/{}/{}", device, name));
        }
    laptop.start_daemon();
    for (const std::string& trap : traps)
        ASSERT_GE(inotify_add_watch(opens.get(), laptop.file(trap).c_str(), IN_OPEN), 0) << trap;

    for (const char* command : {"why", "doctor", "record", "watch --duration 300ms"})
        for (const char* format : {"", "--json"})
            EXPECT_EQ(laptop.shell(formatted("gpurunctl {} {}", command, format)).status, 0) << command;
    EXPECT_FALSE(wait_readable(opens.get(), Clock::now()));
    EXPECT_EQ(laptop.wakes(card), 0U);

    laptop.run({"gpurunctl", "doctor", "--wake"});
    laptop.shell("true </dev/nvidia0");
    EXPECT_TRUE(wait_readable(opens.get(), Clock::now())) << "the traps do not work";
}

TEST(Reported, DoctorDoesNotKeepACardFromFallingAsleep) {
    const Patient laptop;
    laptop.keep_awake();
    laptop.testbed.write("/stand-in/calls", "");
    laptop.faults();
    EXPECT_EQ(read_attribute(laptop.file("/stand-in/calls")), "");
    laptop.run({"gpurunctl", "doctor", "--wake"});
    EXPECT_THAT(read_attribute(laptop.file("/stand-in/calls")), HasSubstr("cuInit"));
}

// https://github.com/UshakovVasilii/gnome-shell-extension-freon/issues/306
TEST(Reported, TheDriversPowerFileIsReadByKey) {
    const Patient laptop;
    const std::string power = "/proc/driver/nvidia/gpus/" + card + "/power";
    for (const char* layout : {"Runtime D3 status:          {}\nVideo Memory:               Active\n",
                               "Tegra iGPU Rail-Gating:     Disabled\nRuntime D3 status: {}\n\nGPU Hardware "
                               "Support:\n Video Memory Off:  Not supported\n"}) {
        laptop.set(card, "power_state", "D3cold");
        laptop.set(card, "power/runtime_status", "suspended");
        laptop.testbed.write(power, formatted_with(layout, std::make_format_args("Enabled (fine-grained)")));
        EXPECT_EQ(laptop.why()["power"], "suspended");
        EXPECT_THAT(verdicts(laptop.faults()), IsEmpty());
        laptop.keep_awake();
        laptop.testbed.write(power, formatted_with(layout, std::make_format_args("Disabled")));
        EXPECT_THAT(verdicts(laptop.causes()), ElementsAre("driver-setting: cannot-sleep"));
    }
}

// https://github.com/linrunner/TLP/issues/713
TEST(Reported, TlpKeepsTheCardOnWhenOnMains) {
    const Patient laptop;
    laptop.testbed.write("/usr/share/tlp/defaults.conf", "TLP_ENABLE=1\nRUNTIME_PM_ON_AC=on\n");
    laptop.testbed.write("/etc/tlp.conf",
                         "#RUNTIME_PM_ON_AC=auto\nRUNTIME_PM_DENYLIST=\"00:01.0 01:00.1\"\n");
    EXPECT_THAT(verdicts(laptop.faults()), ElementsAre("tlp: advice")) << "on battery, before it happens";

    laptop.set(card, "power/control", "on");
    laptop.wait_for("active");
    EXPECT_THAT(field(laptop.causes(), "forced-on"),
                HasSubstr("RUNTIME_PM_ON_AC=on in /usr/share/tlp/defaults.conf"));
    EXPECT_THAT(laptop.run({"gpurunctl", "status"}).output, HasSubstr("TLP"));

    EXPECT_EQ(laptop.run({"gpurunctl", "doctor", "--fix", "--yes"}).status, 0);
    laptop.wait_for("suspended");
    EXPECT_THAT(verdicts(laptop.faults()), IsEmpty());
}

// https://github.com/linrunner/TLP/issues/716 and https://github.com/bayasdev/envycontrol/issues/171
TEST(Reported, TheSoundFunctionBlocksSleepAndIsNotRemoved) {
    const Patient laptop;
    laptop.keep_awake();
    laptop.keep_awake(audio);
    EXPECT_THAT(field(laptop.causes(), "sibling", "remedy"), HasSubstr("do not remove"));

    laptop.testbed.write("/sys/module/snd_hda_intel/parameters/power_save", "0\n");
    laptop.testbed.write("/etc/tlp.conf", "SOUND_POWER_SAVE_ON_AC=0\n");
    EXPECT_THAT(field(laptop.causes(), "sound-power-save"), HasSubstr("SOUND_POWER_SAVE_ON_AC=0"));

    laptop.set(audio, "power/control", "on");
    laptop.set(audio, "remove", "untouched");
    EXPECT_THAT(verdicts(laptop.causes()), Contains("sibling: cannot-sleep"));
    EXPECT_EQ(laptop.run({"gpurunctl", "doctor", "--fix", "--yes"}).status, 0);
    EXPECT_EQ(laptop.attribute(audio, "power/control"), "auto");
    EXPECT_EQ(laptop.attribute(audio, "remove"), "untouched");
}

// https://github.com/bayasdev/envycontrol/issues/230
TEST(Reported, ACardThatComesBackWithoutADriverIsReported) {
    Patient laptop("laptop", WithDaemon::yes);
    laptop.unplug(card);
    const Background watch = laptop.start({"gpurunctl", "watch"});
    ASSERT_TRUE(eventually([&] { return !watch.output().empty(); }));
    laptop.plug({{"address", card}, {"id", "10de:25a2"}, {"bridges", {bridge}}});
    EXPECT_TRUE(eventually([&] { return watch.output().contains(card + "  awake (D0)"); })) << watch.output();
    EXPECT_EQ(verdicts(laptop.causes()).at(0), "no-driver: cannot-sleep");
    EXPECT_THAT(field(laptop.faults(), "no-driver"), HasSubstr("draws power"));

    // The kernel calls such a card suspended while it has full power.
    laptop.set(card, "power/runtime_status", "suspended");
    EXPECT_THAT(laptop.run({"gpurunctl", "why"}).output, HasSubstr("is awake (D0)"));
}

// https://github.com/Bumblebee-Project/Bumblebee/issues/565
TEST(Reported, UvmIsAPrerequisiteOfCuda) {
    const Patient laptop;
    laptop.remove("/dev/nvidia-uvm");
    laptop.remove("/sys/module/nvidia_uvm");
    const Json faults = laptop.faults();
    EXPECT_EQ(field(faults, "uvm-missing"), "nvidia_uvm is not loaded, so CUDA cannot start");
    EXPECT_THAT(field(faults, "uvm-missing", "command"), HasSubstr("nvidia-modprobe -u"));
}

// https://github.com/Bumblebee-Project/Bumblebee/issues/854
TEST(Reported, AHolderOfUvmAloneStopsTheDriverFromUnloading) {
    const Patient laptop;
    laptop.write("etc/config.toml", "[power]\nswitch_off = true\n");
    laptop.set(card, "device", "0x1c8d");
    laptop.set_runtime_d3("Not supported");
    laptop.keep_awake();
    const Background holder = laptop.hold("boinc", {"/dev/nvidia-uvm"});
    const Json cause = laptop.causes().at(0);
    EXPECT_EQ(cause["effect"], "keeps-awake");
    EXPECT_EQ(
        cause["summary"],
        formatted("boinc ({}) has /dev/nvidia-uvm open, so the driver cannot be unloaded", holder.pid()));
}

// https://github.com/OpenGamingCollective/asusctl/issues/344
TEST(Reported, ACardIsNotSwitchedOffUnderAHolderOrAfterAFailedUnload) {
    const Patient laptop;
    SwitchState state{.card = {.address = card, .driver = "nvidia", .nodes = {laptop.file("/dev/dri/card1")}},
                      .modules = {"nvidia", "nvidia_uvm"},
                      .bbswitch = Bbswitch::on};
    Strings steps;
    const auto fails = [&](const SwitchAction& action) -> Result<> {
        steps.push_back(to_string(action));
        return fail("in use");
    };
    EXPECT_FALSE(carry_out(must(plan_switch_off(state)), fails));
    EXPECT_THAT(steps, ElementsAre("unload nvidia_uvm"));

    const Background process = laptop.hold("boinc", {"/dev/dri/card1"});
    for (const Holder& holder : find_holders({&state.card, 1}).holders)
        state.holders.push_back(holder.name);
    const auto refusal = plan_switch_off(state);
    ASSERT_FALSE(refusal);
    EXPECT_THAT(refusal.error().message, HasSubstr("boinc"));
}

// https://github.com/vinegarhq/sober/issues/699
TEST(Reported, TheCardIsReadyBeforeTheFirstProgramStarts) {
    const Patient laptop("laptop", WithDaemon::yes);
    laptop.remove("/dev/nvidia0");
    laptop.remove("/dev/nvidiactl");
    EXPECT_THAT(verdicts(laptop.faults()), Contains("node-missing: broken"));
    const Captured first = laptop.run({"gpurun", "-d", "sh", "-c", "true </dev/nvidia0 </dev/nvidiactl"});
    EXPECT_EQ(first.status, 0) << first.error;
    EXPECT_THAT(verdicts(laptop.faults()), IsEmpty());
}

// https://github.com/Bumblebee-Project/Bumblebee/issues/893
TEST(Reported, TheCardSleepsWhileItsProgramIdles) {
    Patient laptop("laptop", WithDaemon::yes);
    const Background program = laptop.start(
        {"gpurun", "-d", "sh", "-c",
         "until [ -e go ]; do sleep 0.02; done; true </dev/nvidia0; echo drawn; exec sleep 600"});
    laptop.wait_for("active");
    laptop.write("go", "");
    ASSERT_TRUE(eventually([&] { return program.output().contains("drawn"); }));
    laptop.wait_for("suspended");
    const Json causes = laptop.causes();
    EXPECT_THAT(verdicts(causes), ElementsAre("lease: harmless"));
    EXPECT_EQ(causes[0]["pids"], Json({program.pid()}));
}

} // namespace
} // namespace gpurun
