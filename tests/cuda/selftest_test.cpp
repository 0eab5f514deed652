#include "tests/cuda/cuda_machine.h"

namespace gpurun {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

struct SelftestRun {
    explicit SelftestRun(const CudaMachine& machine, const std::string& size = "1M") {
        const Captured captured = machine.run({"gpurunctl", "selftest", "--json", "--size", size});
        status = captured.status;
        report = must(parse_json(captured.output));
    }

    std::vector<Json> all(const std::string& name) const {
        std::vector<Json> checks;
        for (const Json& check : report.at("checks"))
            if (check["name"] == name)
                checks.push_back(check);
        return checks;
    }
    Json one(const std::string& name) const { return all(name).at(0); }

    // As "NAME on WORKERS: CAUSE".
    Strings failures() const {
        Strings lines;
        for (const Json& check : report.at("checks"))
            if (check["passed"] == false)
                lines.push_back(formatted("{} on {}: {}", check.value("name", ""),
                                          join(check["on"].get<Strings>(), ","), check.value("summary", "")));
        return lines;
    }

    int status;
    Json report;
};

TEST(Selftest, RunsEveryWorkloadOnFourCards) {
    const SelftestRun run{CudaMachine()};
    EXPECT_EQ(run.status, 0);
    EXPECT_THAT(run.failures(), IsEmpty());
    EXPECT_EQ(run.report["two_contexts_on_one_card"], false);
    EXPECT_EQ(run.all("host-copy").size(), 4);
    EXPECT_EQ(run.all("zero-copy").size(), 4);
    EXPECT_EQ(run.all("peer-copy").size(), 12);
    EXPECT_GT(run.one("host-copy")["to_device_gb_per_s"], 0);
    EXPECT_EQ(run.one("peer-copy")["route"], "direct");
    EXPECT_GT(run.one("vector-sum")["speedup"], 0);
    EXPECT_EQ(run.one("dot-product")["on"].size(), 4);
    EXPECT_EQ(run.one("pipeline")["direct_hops"], 3);
    EXPECT_EQ(run.one("overlap")["concurrent"], true);
}

TEST(Selftest, OneCardRunsAsTwoContextsThatTakeTurns) {
    const CudaMachine machine("laptop");
    const SelftestRun run(machine);
    EXPECT_EQ(run.status, 0);
    EXPECT_EQ(run.report["two_contexts_on_one_card"], true);
    EXPECT_EQ(run.one("pipeline")["on"], Strings({"GPU 0a", "GPU 0b"}));
    EXPECT_EQ(run.one("peer-copy")["route"], "same-card");
    EXPECT_EQ(run.one("overlap")["concurrent"], false);

    const std::string text = machine.run({"gpurunctl", "selftest", "--size=1M"}).output;
    EXPECT_THAT(text, HasSubstr("two contexts of GPU 0"));
    EXPECT_THAT(text, HasSubstr("[7/7] overlap"));
    EXPECT_THAT(text, HasSubstr("All 8 checks passed"));
}

TEST(Selftest, StaysInsideTheInheritedMaskAndUsesTheListedIndices) {
    CudaMachine machine;
    machine.environment.set("CUDA_VISIBLE_DEVICES", "3," + machine.uuid(1));
    EXPECT_EQ(SelftestRun(machine).one("vector-sum")["on"], Strings({"GPU 1", "GPU 3"}));
    EXPECT_THAT(machine.calls(), HasSubstr("context " + machine.address(1)));
    EXPECT_THAT(machine.calls(), Not(HasSubstr(machine.address(0))));
    EXPECT_THAT(machine.calls(), Not(HasSubstr(machine.address(2))));
}

TEST(Selftest, SplitsASizeThatDoesNotDivideEvenly) {
    CudaMachine machine;
    machine.environment.set("CUDA_VISIBLE_DEVICES", "0,1,2");
    EXPECT_THAT(SelftestRun(machine, "1048607").failures(), IsEmpty());
}

TEST(Selftest, CatchesPeerCopiesThatDropWritesAndGoesRoundThem) {
    const CudaMachine machine;
    machine.change(2, {{"fault", "drops_peer_writes"}});
    const SelftestRun run(machine);
    EXPECT_EQ(run.status, 1);
    EXPECT_THAT(run.failures(),
                ElementsAre(HasSubstr("peer-copy on GPU 0,GPU 2"), HasSubstr("peer-copy on GPU 1,GPU 2"),
                            HasSubstr("peer-copy on GPU 3,GPU 2")));
    EXPECT_THAT(run.failures(), Each(HasSubstr("advertised but loses data")));
    EXPECT_EQ(run.one("pipeline")["direct_hops"], 1);
}

TEST(Selftest, CopiesThroughTheHostWithoutPeerAccess) {
    const CudaMachine machine;
    machine.change(1, {{"peer_status", 1}});
    const SelftestRun run(machine);
    EXPECT_EQ(run.status, 0);
    EXPECT_EQ(run.one("peer-copy")["route"], "host");
}

TEST(Selftest, NamesEachBadCardAndTestsTheRest) {
    const CudaMachine machine;
    machine.change(0, {{"fault", "lost"}});
    machine.change(1, {{"fault", "ecc"}});
    machine.change(2, {{"fault", "miscomputes"}});
    const SelftestRun run(machine);
    EXPECT_EQ(run.status, 1);
    EXPECT_EQ(run.report["passed"], false);
    EXPECT_THAT(run.failures(), ElementsAre(HasSubstr("GPU is lost"),
                                            HasSubstr("on GPU 1: cuCtxCreate_v2: uncorrectable ECC"),
                                            HasSubstr("zero-copy on GPU 2: 1 of 262144 words are wrong")));
    EXPECT_EQ(run.one("pipeline")["on"], Strings({"GPU 3a", "GPU 3b"}));
}

TEST(Selftest, ACardOutsideTheContainerIsNoFailure) {
    const CudaMachine machine;
    machine.change(0, {{"hidden", true}});
    const SelftestRun run(machine);
    EXPECT_EQ(run.status, 0);
    EXPECT_THAT(run.report["notes"].get<Strings>(), ElementsAre(HasSubstr("GPU 0 is not tested")));
}

TEST(Selftest, AFullCardFailsWithARemedy) {
    const CudaMachine machine;
    const Background user = machine.occupy(3, 24576);
    EXPECT_THAT(SelftestRun(machine).failures(), ElementsAre(HasSubstr("use a smaller --size")));
}

TEST(Selftest, RefusesABadSizeBeforeWakingAnything) {
    const CudaMachine machine("laptop");
    for (const char* size : {"lots", "0", "100K", "3G"}) {
        const Captured refused = machine.run({"gpurunctl", "selftest", "--size", size});
        EXPECT_NE(refused.status, 0);
        EXPECT_THAT(refused.error, HasSubstr("--size"));
    }
    EXPECT_EQ(machine.calls(), "");
}

TEST(Selftest, SaysWhyCudaDidNotStart) {
    const CudaMachine machine;
    machine.testbed.write("/stand-in/cuda-init-error", "803");
    const Captured refused = machine.run({"gpurunctl", "selftest"});
    EXPECT_EQ(refused.status, 1);
    EXPECT_THAT(refused.error, HasSubstr("different driver releases; reboot"));
}

} // namespace
} // namespace gpurun
