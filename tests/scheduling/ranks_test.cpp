#include "ranks/device_masks.h"
#include "ranks/engines.h"

#include <gmock/gmock.h>

namespace gpurun {
namespace {

using testing::ElementsAre;

const ComputeDevices three_cards{{"a", "GPU-aa11", 0}, {"b", "GPU-aa22", 1}, {"c", "GPU-cc33", 2}};

std::string visible_under(ComputeStack stack, const Strings& variables) {
    std::string addresses;
    for (const ComputeDevice& device : apply_masks(stack, three_cards, Environment(variables)))
        addresses += device.address;
    return addresses;
}

TEST(DeviceMasks, AreReadAsTheDriverReadsThem) {
    EXPECT_EQ(visible_under(ComputeStack::cuda, {}), "abc");
    for (const auto& [mask, expected] : std::map<std::string, std::string>{{"", ""},
                                                                           {"-1", ""},
                                                                           {"NoDevFiles", ""},
                                                                           {"2, 0", "ca"},
                                                                           {"0,7,1", "a"},
                                                                           {"GPU-CC,GPU-aa2", "cb"},
                                                                           {"GPU-aa", ""}})
        EXPECT_EQ(visible_under(ComputeStack::cuda, {"CUDA_VISIBLE_DEVICES=" + mask}), expected) << mask;
}

TEST(DeviceMasks, HipCountsWithinWhatRocmShows) {
    Environment environment({"ROCR_VISIBLE_DEVICES=1,2", "HIP_VISIBLE_DEVICES=1"});
    EXPECT_EQ(visible_under(ComputeStack::rocm, environment.entries()), "c");
    export_mask(ComputeStack::rocm, std::span(three_cards).last(1), environment);
    EXPECT_THAT(environment.entries(), ElementsAre("ROCR_VISIBLE_DEVICES=2", "HIP_VISIBLE_DEVICES=0"));
}

TEST(DeviceMasks, OneUncertainOrdinalMakesAllUuids) {
    ComputeDevices devices = three_cards;
    devices[1].ordinal.reset();
    Environment environment;
    export_mask(ComputeStack::cuda, devices, environment);
    EXPECT_EQ(environment.value("CUDA_VISIBLE_DEVICES"), "GPU-aa11,GPU-aa22,GPU-cc33");
}

TEST(RankCards, AreDealtInTurnAndSharedWhenTooFew) {
    EXPECT_THAT(cards_of_rank({.local_rank = 1, .local_size = 2}, 4), ElementsAre(1, 3));
    EXPECT_THAT(cards_of_rank({.local_rank = 3, .local_size = 4}, 2), ElementsAre(1));
    EXPECT_THAT(cards_of_rank({}, 0), ElementsAre());
}

Environment slurm_step() {
    return Environment({"SLURM_JOB_ID=41", "SLURM_STEP_ID=0", "SLURM_PROCID=8", "SLURM_LOCALID=0",
                        "SLURM_NODEID=2", "SLURM_STEP_NUM_TASKS=9", "SLURM_STEP_NUM_NODES=3",
                        "SLURM_STEP_TASKS_PER_NODE=4(x2),1",
                        "SLURM_STEP_NODELIST=rack[1-2]-gpu[03,07],login"});
}

TEST(Engines, SlurmRanksMeetOnTheFirstNode) {
    const EngineRank engine = find_engine_rank(slurm_step()).value();
    EXPECT_EQ(engine.place.world_size, 9U);
    EXPECT_EQ(engine.place.local_size, 1U);
    EXPECT_EQ(engine.rendezvous.host, "rack1-gpu03");

    Environment next_step = slurm_step();
    next_step.set("SLURM_STEP_ID", "1");
    EXPECT_NE(find_engine_rank(next_step).value().rendezvous.port, engine.rendezvous.port);
}

TEST(Engines, ScriptsAndShellsAreNoRanks) {
    Environment environment = slurm_step();
    environment.set("SLURM_STEP_ID", "4294967290");
    EXPECT_FALSE(find_engine_rank(environment));
    environment.unset("SLURM_STEP_ID");
    EXPECT_FALSE(find_engine_rank(environment));
}

TEST(Engines, OpenMpiComesBeforeSlurmAndAcrossNodesNeverMeetsOnLoopback) {
    Environment environment = slurm_step();
    environment.set("OMPI_COMM_WORLD_RANK", "3");
    environment.set("OMPI_COMM_WORLD_SIZE", "4");
    environment.set("OMPI_COMM_WORLD_LOCAL_RANK", "1");
    environment.set("OMPI_COMM_WORLD_LOCAL_SIZE", "2");
    EXPECT_EQ(find_engine_rank(environment).value().place.rank, 3U);
    EXPECT_EQ(find_engine_rank(environment).value().rendezvous.host, "");

    environment.set("MASTER_ADDR", "head");
    environment.set("MASTER_PORT", "1234");
    EXPECT_EQ(find_engine_rank(environment).value().rendezvous.host, "head");
    EXPECT_EQ(find_engine_rank(environment).value().rendezvous.port, 1234);
}

} // namespace
} // namespace gpurun
