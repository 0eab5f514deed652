// The hidden commands that load NVML and CUDA for the daemon and the doctor.

#include "tests/cuda/cuda_machine.h"

namespace gpurun {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

constexpr uint64_t mib = 1 << 20;

TEST(Probe, ReportsAProcessAndItsMemoryUntilItDies) {
    const CudaMachine machine;
    machine.change(1, {{"used_mib", 300}, {"unlisted_mib", 700}});
    Background user = machine.occupy(1, 20000);

    const Card busy = machine.probe(1);
    EXPECT_EQ(busy.uuid, machine.uuid(1));
    EXPECT_EQ(busy.name, "NVIDIA A10");
    EXPECT_EQ(busy.total_bytes, 24576 * mib);
    EXPECT_EQ(busy.used_bytes, 21000 * mib);
    EXPECT_EQ(busy.unexplained_bytes, 700 * mib);
    EXPECT_THAT(busy.processes, ElementsAre(CardProcess{user.pid(), 20000 * mib}));
    EXPECT_THAT(machine.probe(0).processes, IsEmpty());

    kill(user.pid(), SIGKILL);
    user.wait();
    EXPECT_THAT(machine.probe(1).processes, IsEmpty());
    EXPECT_EQ(machine.probe(1).used_bytes, 1000 * mib);
}

TEST(Probe, ListsMoreProcessesThanItFirstMakesRoomFor) {
    const CudaMachine machine;
    const Background users = machine.start(
        {"sh", "-c", "for i in $(seq 70); do CUDA_VISIBLE_DEVICES=0 use-card --wait & done; wait"});
    EXPECT_TRUE(eventually([&] { return machine.probe(0).processes.size() == 70; }));
}

TEST(Probe, ALostOrHiddenCardDoesNotAffectTheOthers) {
    const CudaMachine machine;
    machine.change(0, {{"fault", "lost"}});
    machine.change(1, {{"hidden", true}});
    machine.change(2, {{"compute_mode", 2}});
    const CardReport report =
        machine.probe({machine.address(0), machine.address(1), machine.address(2), machine.address(3)});

    ASSERT_EQ(report.cards.size(), 4);
    EXPECT_THAT(report.cards[0].error, HasSubstr("GPU is lost"));
    EXPECT_FALSE(report.cards[0].hidden);
    EXPECT_TRUE(report.cards[1].hidden);
    EXPECT_THAT(report.cards[2].error, HasSubstr("Prohibited"));
    EXPECT_EQ(report.cards[3].error, "");
    EXPECT_EQ(report.cards[3].total_bytes - report.cards[3].used_bytes, 24576 * mib);
}

TEST(Probe, ReportsLinksModesAndMigInstances) {
    const CudaMachine machine;
    machine.change(0, {{"nvlink", Strings(2, machine.address(3))}, {"display", true}});
    machine.change(1, {{"nvswitch", true}, {"compute_mode", 3}});
    machine.change(2, {{"mig", two_mig_instances}});

    EXPECT_EQ(machine.probe(0).nvlink_peers, Strings(2, machine.address(3)));
    EXPECT_TRUE(machine.probe(0).drives_display);
    EXPECT_EQ(machine.probe(1).nvswitch_links, 12);
    EXPECT_THAT(machine.probe(1).nvlink_peers, IsEmpty());
    EXPECT_TRUE(machine.probe(1).exclusive);
    const Card split = machine.probe(2);
    EXPECT_TRUE(split.mig_enabled);
    ASSERT_EQ(split.mig_instances.size(), 2);
    EXPECT_EQ(split.mig_instances[1].uuid, two_mig_instances[1].value("uuid", ""));
    EXPECT_EQ(split.mig_instances[1].total_bytes, 12288 * mib);
}

TEST(Probe, AnswersEveryLineAndRecoversWhenTheDriverAppears) {
    const CudaMachine machine;
    machine.testbed.write("/stand-in/nvml-init-error", "9");
    Pipe queries = must(make_pipe());
    Spawn request = machine.command({"gpurunctl", "cuda-probe"});
    request.input = queries.read_end.get();
    Background probe(request);
    const auto answers_with = [&](const std::string& line, const std::string& part) {
        must(write_all(queries.write_end.get(), line + "\n"));
        return eventually([&] { return probe.output().contains(part); });
    };

    const std::string query = dump_json(CardQuery{{machine.address(0)}});
    EXPECT_TRUE(answers_with("[1]", "unexpected JSON"));
    EXPECT_TRUE(answers_with(query, "Driver Not Loaded"));
    machine.testbed.write("/stand-in/nvml-init-error", "0");
    EXPECT_TRUE(answers_with(query, machine.uuid(0)));
    queries.write_end.reset();
    EXPECT_EQ(probe.wait(), 0);
    EXPECT_THAT(machine.calls(), Not(HasSubstr("cuInit")));
}

TEST(Warm, HoldsTheDriverButNoContextUntilItsInputEnds) {
    const CudaMachine machine;
    Pipe input = must(make_pipe());
    Spawn request = machine.command({"gpurunctl", "cuda-warm"});
    request.input = input.read_end.get();
    Background helper(request);

    ASSERT_TRUE(eventually([&] { return helper.output() == "ready\n"; }));
    EXPECT_THAT(machine.calls(), HasSubstr(formatted("{} cuInit", helper.pid())));
    EXPECT_THAT(machine.probe(0).processes, IsEmpty());
    EXPECT_THAT(must(read_file(formatted("/proc/{}/maps", helper.pid()))), HasSubstr("libcuda.so.1"));
    input.write_end.reset();
    EXPECT_EQ(helper.wait(), 0);
}

CudaStart check_start(const CudaMachine& machine) {
    return must(decode<CudaStart>(machine.run_json({"gpurunctl", "cuda-check"})));
}

TEST(StartUp, CountsTheDevices) {
    const CudaStart start = check_start(CudaMachine());
    EXPECT_TRUE(start.ok);
    EXPECT_EQ(start.devices, 4);
    EXPECT_EQ(start.driver_version, "13.0");
}

TEST(StartUp, NamesTheCauseAndTheRemedyOfEachError) {
    const CudaMachine machine;
    const std::map<int, std::string> remedies{{34, "LD_LIBRARY_PATH"},
                                              {802, "fabricmanager"},
                                              {803, "reboot"},
                                              {804, "cuda-compat"},
                                              {999, "nvidia_uvm"}};
    for (const auto& [code, remedy] : remedies) {
        machine.testbed.write("/stand-in/cuda-init-error", std::to_string(code));
        const CudaStart start = check_start(machine);
        EXPECT_FALSE(start.ok);
        EXPECT_EQ(start.code, code);
        EXPECT_THAT(start.name, HasSubstr("CUDA_ERROR_"));
        EXPECT_THAT(start.remedy, HasSubstr(remedy));
    }
    unlink((machine.testbed.root() + "/dev/nvidia-uvm").c_str());
    EXPECT_THAT(check_start(machine).cause, HasSubstr("/dev/nvidia-uvm is missing"));
}

TEST(StartUp, BlamesTheMaskOnlyWhenTheDriverIsThere) {
    CudaMachine machine;
    machine.environment.set("CUDA_VISIBLE_DEVICES", "7");
    EXPECT_EQ(check_start(machine).cause, "CUDA_VISIBLE_DEVICES=7 names no usable card");
    unlink((machine.testbed.root() + "/dev/nvidiactl").c_str());
    EXPECT_THAT(check_start(machine).cause, HasSubstr("/dev/nvidiactl is missing"));
}

TEST(StartUp, ReportsALibraryThatDoesNotLoad) {
    CudaMachine machine;
    machine.environment.set("LD_LIBRARY_PATH", parent_path(machine.write("lib/libcuda.so.1", "")));
    const CudaStart start = check_start(machine);
    EXPECT_FALSE(start.ok);
    EXPECT_THAT(start.cause, HasSubstr(machine.path("lib/libcuda.so.1")));
}

} // namespace
} // namespace gpurun
