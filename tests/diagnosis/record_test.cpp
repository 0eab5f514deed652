#include "tests/diagnosis/patient.h"

#include "base/files.h"

namespace gpurun {
namespace {

std::string record(const Patient& machine) {
    const Captured done = machine.run({"gpurunctl", "record", "machine.toml"});
    EXPECT_EQ(done.status, 0) << done.error;
    return machine.path("machine.toml");
}

Json listing_without_uuids(const Patient& machine) {
    Json gpus = machine.run_json({"gpurunctl", "list", "--json"}).at("gpus");
    for (Json& gpu : gpus)
        gpu.erase("uuid");
    return gpus;
}

TEST(Record, EveryMachineReplaysAsItself) {
    for (const std::string& file : list_directory(source_path("tests/machines"))) {
        const Patient original(source_path("tests/machines/" + file));
        const Patient replay(record(original));
        EXPECT_EQ(listing_without_uuids(replay), listing_without_uuids(original)) << file;
        EXPECT_EQ(replay.run({"gpurunctl", "why"}).output, original.run({"gpurunctl", "why"}).output) << file;
    }
}

TEST(Record, KeepsFaultsAndHoldersThatAreGoneByTheReplay) {
    const Patient original;
    original.make_turing_without_runtime_d3();
    original.testbed.write("/etc/modprobe.d/caf\xc3\xa9.conf",
                           "\xEF\xBB\xBFoptions nvidia NVreg_DynamicPowerManagement=2\r\n");
    original.testbed.write("/etc/modprobe.d/caf\xe9.conf", "blacklist nouveau\n");
    original.testbed.write("/etc/tlp.conf", "RUNTIME_PM_ON_AC=on\n");
    const Background holder = original.hold("blender", {"/dev/nvidia0", "/dev/nvidia-uvm"});
    original.wait_for("active");
    const Json causes = original.causes();
    const Json faults = original.faults();
    const Patient replay(record(original));
    EXPECT_THAT(verdicts(causes), ElementsAre("driver-setting: cannot-sleep", "compute: keeps-awake"));
    EXPECT_EQ(replay.causes(), causes);
    EXPECT_EQ(replay.faults(), faults);
}

TEST(Record, AReplayedCardWakesSleepsAndRunsJobs) {
    const Patient original;
    Patient replay(record(original), WithDaemon::yes);
    EXPECT_EQ(replay.run({"gpurun", "-d", "sh", "-c", "echo $GPURUN_GPU </dev/nvidia0"}).output, card + "\n");
    EXPECT_GE(replay.wakes(card), 1U);
    replay.wait_for("suspended");
    EXPECT_EQ(replay.run({"gpurun", "--gpus", "1", "sh", "-c", "echo $GPURUN_GPU"}).output, card + "\n");
}

TEST(Record, LeavesOutNamesAndSerialNumbers) {
    Patient laptop;
    laptop.environment.set("USER", "marguerite");
    laptop.keep_awake();
    laptop.set(card, "serial_number", "SERIAL-1");
    laptop.testbed.write("/sys/class/power_supply/BAT0/serial_number", "SERIAL-2");
    laptop.testbed.write("/sys/class/power_supply/hid-SERIAL-3-battery/scope", "Device");
    laptop.testbed.write("/sys/class/power_supply/hid-SERIAL-3-battery/type", "Battery");
    laptop.testbed.write("/proc/cmdline",
                         "root=UUID=SERIAL-4 resume=/dev/mapper/marguerite nvidia-drm.modeset=1");
    laptop.testbed.write("/etc/modprobe.d/Marguerite.conf",
                         "install nvidia /home/marguerite/load # SERIAL-5\n");
    laptop.testbed.write("/etc/environment", "TOKEN=SERIAL-6\n");
    laptop.write("etc/config.toml", "[power]\nmarguerite = 1\n");
    const Background holder = laptop.hold("marguerite-job", {"/dev/nvidiactl"});
    const std::string recording = lowercase(laptop.run({"gpurunctl", "record"}).output);
    EXPECT_THAT(recording, AllOf(HasSubstr("nvidia-drm.modeset=1"), HasSubstr("redacted-job")));
    for (const char* secret : {"serial-", "marguerite", "gpu-a0000000"})
        EXPECT_THAT(recording, Not(HasSubstr(secret)));
}

TEST(Record, NeverReplacesAFile) {
    const Patient laptop;
    laptop.write("notes.txt", "mine");
    EXPECT_THAT(laptop.run({"gpurunctl", "record", "notes.txt"}).error, HasSubstr("exists already"));
    EXPECT_EQ(read_attribute(laptop.path("notes.txt")), "mine");
    EXPECT_EQ(laptop.shell("gpurunctl record >/dev/full").status, 1);
}

} // namespace
} // namespace gpurun
