#include "holders/processes.h"
#include "tests/jobs/workstation.h"

namespace gpurun {
namespace {

struct ShellHabits : testing::Test, Workstation {
    static bool is_stopped(pid_t pid) { return read_process_status(pid).value_or(ProcessStatus{}).stopped; }
};

TEST_F(ShellHabits, ChildrenFromBeforeExecAreNoPartOfTheJob) {
    write("script", R"sh(
        (until [ -e began ]; do sleep .01; done; gpurun --gpus 2 printenv CUDA_VISIBLE_DEVICES; touch ended) &
        exec gpurun --gpu 0 --gpus 1 sh -c 'touch began; until [ -e ended ]; do sleep .01; done; exit 7')sh");
    const Captured both = shell("sh script");
    EXPECT_EQ(both.output + both.error, "2,3\n");
    EXPECT_EQ(both.status, 7);

    Background job =
        launch_until("ready", "sh -c 'sleep 600 & exec gpurun --gpus all use-card --until never'");
    kill(job.pid(), SIGTERM);
    EXPECT_EQ(job.wait(), 128 + SIGTERM);
    EXPECT_TRUE(is_idle());
    EXPECT_EQ(processes("sleep 600").size(), 1);
}

TEST_F(ShellHabits, ASignalArrivesOnceWhetherItIsSentToTheGroupOrTheLauncher) {
    compile("bin/listen", R"(
        #include <signal.h>
        #include <unistd.h>
        void tell(int number) { write(1, number == SIGUSR1 ? "1" : "2", 1); }
        int main(void) { signal(SIGUSR1, tell); signal(SIGUSR2, tell); write(1, ">", 1); for (;;) pause(); })");
    const Background job = launch_until(">", "gpurun --gpus 1 listen");
    ASSERT_TRUE(eventually([&] { return processes("gpurun --gpus").size() == 3; }));
    kill(-job.pid(), SIGUSR1);
    ASSERT_TRUE(says(job, "1"));
    kill(job.pid(), SIGUSR2);
    ASSERT_TRUE(says(job, "2"));
    EXPECT_EQ(job.output(), ">12");
}

TEST_F(ShellHabits, TheLauncherStopsAndContinuesWithItsProgram) {
    Background job = launch("gpurun --gpus 1 sh -c 'kill -STOP $$; exit 3'");
    ASSERT_TRUE(eventually([&] { return is_stopped(job.pid()); }));
    kill(job.pid(), SIGCONT);
    EXPECT_EQ(job.wait(), 3);
}

TEST_F(ShellHabits, AStoppedWaiterIsPassedOver) {
    Background first = hold("--gpus 3", "go");
    Background stopped = launch_until("waiting", "gpurun --gpus all echo ran");
    kill(stopped.pid(), SIGSTOP);
    ASSERT_TRUE(eventually([&] { return is_stopped(stopped.pid()); }));
    EXPECT_EQ(output_of("gpurun --gpus 1 --timeout 20s echo beside"), "beside");
    write("go", "");
    first.wait();
    EXPECT_EQ(output_of("gpurun --gpus 1 --timeout 20s echo passed"), "passed");
    kill(stopped.pid(), SIGCONT);
    EXPECT_TRUE(says(stopped, "ran"));
}

TEST_F(ShellHabits, PipelinesTakeTurnsInsteadOfHalves) {
    environment.set("CUDA_VISIBLE_DEVICES", "0,1");
    const Background first = hold("--gpus 2", "go");
    const Background writers = launch("sh -c 'for i in 1 2; do gpurun --gpus 1 seq 100000 | "
                                      "{ sleep .3; gpurun --gpus 1 wc -l; } & done; wait; echo done'");
    ASSERT_TRUE(eventually([&] { return jobs().size() == 5; }));
    write("go", "");
    ASSERT_TRUE(says(writers, "done"));
    EXPECT_THAT(writers.output(), testing::EndsWith("100000\n100000\ndone\n"));
}

TEST_F(ShellHabits, AReservationInsideARankCountsItsOwnCards) {
    EXPECT_THAT(lines_of(output_of("gpurun --gpus 2 --per-gpu gpurun --gpus 1 sh -c "
                                   "'echo $RANK $LOCAL_RANK $GPURUN_DEVICE $JAX_LOCAL_DEVICE_IDS'")),
                UnorderedElementsAre("0 0 0 0", "1 0 0 0"));
}

TEST_F(ShellHabits, ARankThatExitsAsIfInterruptedHasFailed) {
    EXPECT_THAT(shell("gpurun --ranks 2 sh -c '[ $RANK = 1 ] && exit 130; sleep 600'").error,
                HasSubstr("rank 1 exited"));
}

TEST_F(ShellHabits, ALostCardShiftsNoOtherCardsNumber) {
    set_card(1, {{"fault", "lost"}});
    const Background other = hold("--gpu 0 --gpus 1");
    EXPECT_THAT(output_of("gpurun --gpu 2 use-card"), HasSubstr(card_uuid(2)));
    EXPECT_THAT(output_of("CUDA_VISIBLE_DEVICES=2 gpurun --gpus 1 use-card"), HasSubstr(card_uuid(3)));
    EXPECT_NE(shell("gpurun --gpu 1 use-card").status, 0);
}

} // namespace
} // namespace gpurun
