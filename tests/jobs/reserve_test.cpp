#include "tests/jobs/workstation.h"

#include <sched.h>

namespace gpurun {
namespace {

struct Reserve : testing::Test, Workstation {
    std::string mask_of(const std::string& options) const {
        return output_of("gpurun " + options + " printenv CUDA_VISIBLE_DEVICES");
    }
};

TEST_F(Reserve, ChoosesCardsOnOneSwitch) {
    const Background first = hold("--gpus 1");
    EXPECT_EQ(mask_of("--gpus 2"), "2,3");
    EXPECT_EQ(mask_of("--gpus 1"), "1");
}

TEST_F(Reserve, PrefersNvlinkAndAvoidsTheDisplay) {
    set_card(0, {{"display", true}, {"used_mib", 900}});
    set_card(1, {{"nvlink", {card_address[3]}}});
    set_card(3, {{"nvlink", {card_address[1]}}});
    EXPECT_EQ(mask_of("--gpus 2"), "1,3");
    EXPECT_EQ(mask_of("--gpus 4 --no-wait"), "0,1,2,3");
}

TEST_F(Reserve, AnOutsideProcessMakesACardBusyAlsoFromAnotherContainer) {
    const Background outsider = launch_until("ready", "env CUDA_VISIBLE_DEVICES=0 use-card --wait");
    set_card(2, {{"unlisted_mib", 2000}});
    EXPECT_EQ(mask_of("--gpus 2"), "1,3");
    EXPECT_THAT(refusal_of("gpurun --gpus 3 --no-wait true"),
                HasSubstr(formatted("process {} on {}, a hidden process on {}", outsider.pid(),
                                    card_address[0], card_address[2])));
    EXPECT_THAT(refusal_of("gpurun --gpus 3 --timeout 50ms true"), HasSubstr("not free within 50ms"));
    EXPECT_EQ(mask_of("--gpus 2 --timeout 0"), "1,3");
}

TEST_F(Reserve, MemoryCountsOutsidersAndEachReservationOnce) {
    environment.set("CUDA_VISIBLE_DEVICES", "0");
    const Background outsider = launch_until("ready", "use-card --mib 4096 --wait");
    const Background allocated = launch_until("ready", "gpurun --mem 8G use-card --mib 8192 --wait");
    const Background promised = hold("--mem 6G");
    output_of("gpurun --mem 5G --no-wait use-card --mib 5120");
    refusal_of("gpurun --mem 7G --no-wait true");
    refusal_of("gpurun --gpus 1 --no-wait true");
    EXPECT_THAT(refusal_of("gpurun --mem 25G true"), HasSubstr("has 24 GiB"));
    refusal_of("gpurun --mem 0 true");
}

TEST_F(Reserve, SharingTurnsOffJaxPreallocationUnlessTheUserChose) {
    const std::string show = " sh -c 'echo ${XLA_PYTHON_CLIENT_PREALLOCATE-unset}'";
    EXPECT_EQ(output_of("gpurun --mem 1G" + show), "false");
    EXPECT_EQ(output_of("gpurun --gpus 1" + show), "unset");
    EXPECT_EQ(output_of("XLA_PYTHON_CLIENT_PREALLOCATE=true gpurun --mem 1G" + show), "true");
}

TEST_F(Reserve, APlainCudaProgramSeesUnreservedCardsFirstAndAllOfThem) {
    EXPECT_THAT(output_of("gpurun --dry-run use-card"), Not(HasSubstr("CUDA_VISIBLE_DEVICES")));
    const Background whole = hold("--gpu 0 --gpus 1");
    const Background shared = hold("--gpu 1 --mem 1G");
    EXPECT_THAT(lines_of(output_of("gpurun use-card")),
                ElementsAre(card_uuid(2), card_uuid(3), card_uuid(1), card_uuid(0), "ready"));
    EXPECT_THAT(lines_of(output_of("CUDA_VISIBLE_DEVICES=0,3 gpurun -d use-card")),
                ElementsAre(card_uuid(3), card_uuid(0), "ready"));
    EXPECT_THAT(lines_of(output_of("gpurun --gpu 1 use-card")), ElementsAre(card_uuid(1), "ready"));
}

TEST_F(Reserve, APlainLaunchLosesNoCardToOneThatHasFailed) {
    set_card(1, {{"fault", "lost"}});
    const Background job = hold("--gpus 1");
    EXPECT_THAT(lines_of(output_of("gpurun use-card")), testing::SizeIs(4));
}

TEST_F(Reserve, OrdinalsAreAsAContainerCountsThem) {
    for (const unsigned card : {0, 2}) {
        set_card(card, {{"hidden", true}});
        std::remove(formatted("{}/dev/nvidia{}", testbed.root(), card).c_str());
    }
    EXPECT_THAT(lines_of(output_of("gpurun --gpus all use-card")),
                ElementsAre(card_uuid(1), card_uuid(3), "ready"));
    if (!path_exists("/usr/bin/nvidia-modprobe")) {
        EXPECT_EQ(mask_of("--gpu 3 --gpus 1"), "1");
    }
}

TEST_F(Reserve, MigInstancesGoToOneJobEachByUuid) {
    const Strings uuids{"MIG-11111111-0000-0000-0000-000000000000",
                        "MIG-22222222-0000-0000-0000-000000000000"};
    set_card(0,
             {{"mig",
               {{{"uuid", uuids[0]}, {"memory_mib", 10240}}, {{"uuid", uuids[1]}, {"memory_mib", 10240}}}}});
    const Background first = hold("--gpu 0 --gpus 1");
    EXPECT_EQ(mask_of("--gpu 0 --gpus 1"), uuids[1]);
    EXPECT_EQ(
        output_of("CUDA_VISIBLE_DEVICES=" + uuids[1] + " gpurun --mem 1G printenv CUDA_VISIBLE_DEVICES"),
        uuids[1]);
    EXPECT_EQ(mask_of("--gpu 2 --gpus 1"), card_uuid(2));
}

TEST_F(Reserve, WorksWithoutNvml) {
    testbed.write("/stand-in/nvml-init-error", "9");
    const Background first = hold("--gpus 2");
    EXPECT_EQ(mask_of("--gpus 2"), "2,3");
    EXPECT_THAT(refusal_of("gpurun --mem 1G true"), HasSubstr("does not report the memory"));
}

TEST_F(Reserve, BindsTheJobToTheCpusNearItsCard) {
    cpu_set_t allowed;
    sched_getaffinity(0, sizeof allowed, &allowed);
    if (CPU_COUNT(&allowed) < 2)
        GTEST_SKIP() << "needs two CPUs";
    const int cpu = sched_getcpu();
    must(replace_file(formatted("{}/sys/bus/pci/devices/{}/local_cpulist", testbed.root(), card_address[2]),
                      formatted("{},1000-1001\n", cpu), 0644));
    EXPECT_EQ(field_of(output_of("gpurun --gpu 2 --gpus 1 cat /proc/self/status"), "Cpus_allowed_list"),
              std::to_string(cpu));
}

TEST_F(Reserve, ALargeJobIsNotOvertaken) {
    const Background first = hold("--gpus 1", "go");
    Background large = launch_until("waiting", "gpurun --gpus 4 sh -c 'echo large >> order'");
    Background small = launch_until("1 ahead", "gpurun --gpus 1 sh -c 'echo small >> order'");
    write("go", "");
    EXPECT_EQ(large.wait() + small.wait(), 0);
    EXPECT_EQ(output_of("cat order"), "large\nsmall");
}

TEST_F(Reserve, AWaitingJobIsRefusedWhenItsCardFails) {
    const Background first = hold("--gpus 1");
    Background large = launch_until("waiting", "gpurun --gpus 4 true");
    set_card(3, {{"fault", "lost"}});
    EXPECT_EQ(large.wait(), 125);
    EXPECT_THAT(large.output(), HasSubstr("has failed"));
}

TEST_F(Reserve, ATerminalShowsThePlaceInTheQueueAndThenErasesIt) {
    const Background running = hold("--gpus all", "go");
    Background ahead = launch_until("waiting", "gpurun --gpus all true");
    Background terminal = launch_until("1 ahead", "script -qec 'gpurun --gpus 1 echo started' /dev/null");
    kill(ahead.pid(), SIGTERM);
    EXPECT_TRUE(says(terminal, "next in line"));
    write("go", "");
    EXPECT_EQ(terminal.wait(), 0);
    EXPECT_THAT(terminal.output(), testing::EndsWith("\r\033[Kstarted\r\n"));
}

TEST_F(Reserve, APipelineRunsOnTwoCardsAndIsRefusedOnOne) {
    const std::string pipeline = "gpurun --gpus 1 sh -c 'while printenv GPURUN_GPU; do :; done' | cat | "
                                 "gpurun --gpus 1 sh -c 'head -n 1; printenv GPURUN_GPU'";
    const Strings cards = lines_of(output_of(pipeline));
    ASSERT_EQ(cards.size(), 2);
    EXPECT_NE(cards[0], cards[1]);
    environment.set("CUDA_VISIBLE_DEVICES", "0");
    EXPECT_THAT(shell(pipeline).error, HasSubstr("this pipeline needs more GPUs"));
}

TEST_F(Reserve, ANestedJobSubdividesTheOuterOneOrIsRefused) {
    const Background other = hold("--gpus 2");
    write("inner", "for i in 1 2 3; do gpurun --gpus 1 printenv CUDA_VISIBLE_DEVICES & done; wait");
    EXPECT_THAT(lines_of(output_of("gpurun --gpus 2 sh inner")),
                testing::AllOf(testing::SizeIs(3), testing::Each(testing::AnyOf("2", "3"))));
    EXPECT_THAT(refusal_of("gpurun --gpus 1 gpurun --gpus 2 true"), HasSubstr("is part of, has only 1"));
    EXPECT_THAT(refusal_of("gpurun --gpus 1 env -u CUDA_VISIBLE_DEVICES gpurun --gpus 2 true"),
                HasSubstr("inside job"));
    EXPECT_THAT(refusal_of("gpurun --mem 2G gpurun --mem 3G true"), HasSubstr("inside job"));
}

TEST_F(Reserve, AStragglerKeepsTheCardOnlyWhileItUsesIt) {
    set_job_settings("straggler_grace = \"300ms\"");
    write(
        "job",
        "setsid sleep 600 & setsid use-card --until go > log & until grep -q ready log; do sleep .01; done");
    EXPECT_EQ(launch("gpurun --gpus all sh job").wait(), 0);
    EXPECT_TRUE(eventually([&] { return jobs().at(0).at("state") == "lingering"; }));
    refusal_of("gpurun --gpus 1 --timeout 1s true");
    EXPECT_EQ(jobs().size(), 1);
    write("go", "");
    output_of("gpurun --gpus all true");
    EXPECT_THAT(processes("sleep 600"), testing::SizeIs(1));
}

TEST_F(Reserve, JobsAreListedAndCancelled) {
    EXPECT_EQ(output_of("gpurunctl jobs"), "No jobs.");
    Background running = hold("--gpus 3");
    Background waiting = launch_until("waiting", "gpurun --gpus 2 --mem 2G touch 'a\033b'");
    const Json listed = jobs();
    ASSERT_EQ(listed.size(), 2);
    EXPECT_EQ(listed[0]["id"], running.pid());
    EXPECT_EQ(listed[0]["gpus"].size(), 3);
    EXPECT_EQ(listed[1]["state"], "waiting");
    EXPECT_THAT(output_of("gpurunctl jobs"), testing::AllOf(HasSubstr("2 GiB"), Not(HasSubstr("\033"))));
    EXPECT_THAT(shell("gpurunctl cancel 1").error, HasSubstr("there is no job 1"));
    EXPECT_EQ(shell("gpurunctl cancel").status, 2);
    EXPECT_EQ(shell("gpurunctl cancel first").status, 2);
    output_of("gpurunctl cancel --all");
    EXPECT_EQ(waiting.wait(), 125);
    EXPECT_EQ(running.wait(), 128 + SIGTERM);
    EXPECT_THAT(jobs(), IsEmpty());
}

TEST(ReserveElsewhere, OnlyTheChosenCardIsWoken) {
    Workstation twins("twin-cards", WithDaemon::yes);
    const Background job = twins.launch_until("01:00", "gpurun --gpus 1 sh -c 'echo $GPURUN_GPU; sleep 600'");
    EXPECT_TRUE(eventually([&] { return twins.wakes("0000:01:00.0") == 1; }));
    EXPECT_EQ(twins.wakes("0000:02:00.0"), 0);
}

TEST(ReserveElsewhere, TheEmbeddedDaemonLeavesPowerAlone) {
    const Workstation laptop("laptop");
    EXPECT_EQ(laptop.output_of("gpurun --gpus 1 cat /sys/bus/pci/devices/0000:01:00.0/power/control"),
              "auto");
    laptop.output_of("gpurun --mem 1G use-card --mib 1024");
}

TEST(ReserveElsewhere, AmdAndIntelCardsGetTheirOwnMasks) {
    EXPECT_EQ(Workstation("amd-amd").output_of("gpurun --mem 4G printenv GPURUN_GPU ROCR_VISIBLE_DEVICES"),
              "0000:03:00.0\n0");
    EXPECT_EQ(Workstation("intel-arc").output_of("gpurun --gpus all printenv GPURUN_GPU ZE_AFFINITY_MASK"),
              "0000:03:00.0\n0");
}

TEST(ReserveElsewhere, AMachineWithoutCardsRefusesThemButStartsRanks) {
    const Workstation bare("no-gpu");
    EXPECT_THAT(bare.refusal_of("gpurun --gpus 1 true"), HasSubstr("no discrete GPU"));
    EXPECT_THAT(lines_of(bare.output_of("gpurun --ranks 2 printenv RANK")), UnorderedElementsAre("0", "1"));
    EXPECT_THAT(bare.processes("gpurund"), IsEmpty());
}

} // namespace
} // namespace gpurun
