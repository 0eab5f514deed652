#include "tests/cuda/cuda_machine.h"

namespace gpurun {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

Json pair_of(const CudaMachine& machine, size_t from, size_t to) {
    const Json topology = machine.run_json({"gpurunctl", "topology", "--json"});
    for (const Json& pair : topology.at("pairs"))
        if (pair["from"] == machine.address(from) && pair["to"] == machine.address(to))
            return pair;
    throw std::runtime_error("no such pair in " + dump_json(topology));
}

Json nvidia_card(const std::string& address, const Json& more) {
    Json card{
        {"address", address}, {"id", "10de:2236"}, {"driver", "nvidia"}, {"class", 0x030200}, {"drm", false}};
    card.update(more);
    return card;
}

TEST(Topology, TellsEveryKindOfLinkApart) {
    CudaMachine machine;
    machine.plug(nvidia_card("0000:90:00.0", {{"numa_node", 1}}));
    machine.plug(nvidia_card("0001:01:00.0", {{"numa_node", 1}}));
    EXPECT_EQ(pair_of(machine, 0, 1)["link"], "pcie-switch");
    EXPECT_EQ(pair_of(machine, 3, 4)["link"], "host-bridge");
    EXPECT_EQ(pair_of(machine, 3, 5)["link"], "numa-node");
    EXPECT_EQ(pair_of(machine, 1, 2)["link"], "cross-node");

    machine.change(1, {{"nvlink", Strings(4, machine.address(2))}});
    machine.change(4, {{"nvswitch", true}});
    machine.change(5, {{"nvswitch", true}});
    EXPECT_EQ(pair_of(machine, 1, 2)["nvlinks"], 4);
    EXPECT_EQ(pair_of(machine, 4, 5)["link"], "nvswitch");
    EXPECT_THAT(machine.run({"gpurunctl", "topology"}).output,
                ContainsRegex("GPU 1 +pcie-switch +- +nvlink x4 +cross-node"));
}

TEST(Topology, GivesTheReasonWhereAccessIsMissing) {
    const CudaMachine machine;
    machine.change(2, {{"peer_status", 3}});
    machine.change(3, {{"mig", two_mig_instances}});
    EXPECT_EQ(pair_of(machine, 0, 1)["peer_access"], true);
    EXPECT_EQ(pair_of(machine, 0, 2)["peer_access"], false);

    const std::string text = machine.run({"gpurunctl", "topology"}).output;
    EXPECT_THAT(text, ContainsRegex(R"(GPU 0 +- +yes +no \[1\] +no \[2\])"));
    EXPECT_THAT(text, HasSubstr("[1] the host bridges between the cards do not forward it"));
    EXPECT_THAT(text, HasSubstr("[2] GPU 3 is split into MIG instances"));
}

TEST(Topology, MarksALostCardAndShowsTheOthers) {
    const CudaMachine machine;
    machine.change(1, {{"fault", "lost"}});
    const Json topology = machine.run_json({"gpurunctl", "topology", "--json"});
    EXPECT_THAT(topology["gpus"][1]["error"].get<std::string>(), HasSubstr("GPU is lost"));
    EXPECT_EQ(topology["gpus"][2]["memory_bytes"], uint64_t{24} << 30);
    EXPECT_THAT(pair_of(machine, 0, 1)["reason"].get<std::string>(), HasSubstr("GPU 1 cannot be used"));
    EXPECT_EQ(pair_of(machine, 0, 2)["peer_access"], true);
}

TEST(Topology, WakesNoCardUnlessAsked) {
    CudaMachine machine("laptop");
    machine.plug(nvidia_card("0000:05:00.0", Json::object()));
    EXPECT_THAT(machine.run({"gpurunctl", "topology"}).output, HasSubstr("GPU 0 is asleep"));
    EXPECT_EQ(pair_of(machine, 0, 1)["link"], "host-bridge");
    EXPECT_TRUE(pair_of(machine, 0, 1)["peer_access"].is_null());
    EXPECT_EQ(machine.calls(), "");
    EXPECT_EQ(machine.wakes(machine.address(0)), 0);

    EXPECT_EQ(machine.run_json({"gpurunctl", "topology", "--json", "--wake"})["pairs"][0]["peer_access"],
              true);
    EXPECT_EQ(machine.wakes(machine.address(0)), 1);
}

TEST(Topology, ShowsWhatTheKernelKnowsWithoutNvml) {
    const CudaMachine machine;
    machine.testbed.write("/stand-in/nvml-init-error", "18");
    EXPECT_EQ(pair_of(machine, 2, 3)["link"], "pcie-switch");
    EXPECT_THAT(machine.run({"gpurunctl", "topology"}).output, HasSubstr("Driver/library version mismatch"));
}

TEST(Topology, DescribesMachinesWithoutCuda) {
    EXPECT_EQ(CudaMachine("no-gpu").run({"gpurunctl", "topology"}).output,
              "This machine has no discrete GPU.\n");
    const CudaMachine amd("unlike-cards");
    EXPECT_THAT(amd.run({"gpurunctl", "topology"}).output, HasSubstr("bound to radeon, which has no CUDA"));
    EXPECT_EQ(amd.calls(), "");
}

} // namespace
} // namespace gpurun
