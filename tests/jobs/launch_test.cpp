#include "tests/jobs/workstation.h"

namespace gpurun {
namespace {

struct Ranks : testing::Test, Workstation {};

TEST_F(Ranks, EachCardGetsOneWithTheVariablesOfTorchrun) {
    EXPECT_THAT(
        lines_of(output_of(
            "gpurun --gpus 2 --per-gpu sh -c 'echo $RANK $LOCAL_RANK $WORLD_SIZE $LOCAL_WORLD_SIZE "
            "$MASTER_ADDR $CUDA_VISIBLE_DEVICES $JAX_LOCAL_DEVICE_IDS $TORCHELASTIC_USE_AGENT_STORE'")),
        UnorderedElementsAre("0 0 2 2 127.0.0.1 0,1 0 False", "1 1 2 2 127.0.0.1 0,1 1 False"));
    EXPECT_EQ(lines_of(output_of("gpurun --per-gpu printenv RANK")).size(), 4);
}

TEST_F(Ranks, MoreOfThemThanCardsShare) {
    EXPECT_THAT(
        lines_of(output_of(
            "gpurun --gpus 2 --ranks 3 sh -c 'echo $RANK $GPURUN_DEVICE $XLA_PYTHON_CLIENT_PREALLOCATE'")),
        UnorderedElementsAre("0 0 false", "1 1 false", "2 0 false"));
}

TEST_F(Ranks, OutputIsWholeLinesTaggedOnRequest) {
    write("halves",
          "for i in $(seq 200); do printf $RANK; printf \"$RANK\\n\"; done; printf end; echo oops >&2");
    const Captured captured = shell("gpurun --ranks 3 --tag-output sh halves");
    const Strings lines = lines_of(captured.output);
    for (int rank = 0; rank < 3; ++rank) {
        EXPECT_EQ(std::ranges::count(lines, formatted("[{0}] {0}{0}", rank)), 200);
        EXPECT_EQ(std::ranges::count(lines, formatted("[{}] end", rank)), 1);
    }
    EXPECT_THAT(lines_of(captured.error), UnorderedElementsAre("[0] oops", "[1] oops", "[2] oops"));
}

TEST_F(Ranks, OnlyTheFirstReadsStandardInput) {
    EXPECT_EQ(output_of("echo data | gpurun --ranks 3 --tag-output cat"), "[0] data");
}

TEST_F(Ranks, AReaderThatLeavesEndsThemQuietly) {
    const Captured captured = shell("gpurun --ranks 2 yes | head -n 1");
    EXPECT_EQ(captured.output + captured.error, "y\n");
}

TEST_F(Ranks, TheFirstFailureStopsTheRestAndIsNamed) {
    const Captured captured =
        shell("gpurun --per-gpu sh -c '[ $RANK = 2 ] && exit 7; setsid sleep 600 & wait'");
    EXPECT_EQ(captured.status, 7);
    EXPECT_EQ(captured.error, "gpurun: rank 2 exited with status 7\n");
    EXPECT_THAT(processes("sleep 600"), IsEmpty());
    EXPECT_THAT(shell("gpurun --ranks 2 sh -c '[ $RANK = 1 ] && kill -KILL $$; sleep 600'").error,
                HasSubstr("rank 1 was killed by signal 9"));
}

TEST_F(Ranks, ASignalToTheLauncherLeavesNoOrphan) {
    for (const std::string options : {"--gpus all", "--per-gpu"})
        for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGKILL}) {
            Background job = launch_until("ready", "gpurun " + options +
                                                       " sh -c 'setsid sleep 600 & exec use-card --wait'");
            kill(job.pid(), signal);
            EXPECT_EQ(job.wait(), 128 + signal) << options;
            output_of("gpurun --gpus all true");
            EXPECT_TRUE(eventually([&] { return processes("sleep 600").empty(); })) << options << signal;
        }
}

TEST_F(Ranks, CtrlCOnATerminalReachesEachOnce) {
    write("rank", "trap 'echo caught $RANK; exit 0' INT; setsid sleep 600 & echo up $RANK; wait");
    Pipe keyboard = must(make_pipe());
    Spawn request = command({"script", "-qec", "exec gpurun --gpus 2 --per-gpu sh rank", "/dev/null"});
    request.input = keyboard.read_end.get();
    Background terminal(request);
    ASSERT_TRUE(says(terminal, "up 0") && says(terminal, "up 1"));
    must(write_all(keyboard.write_end.get(), "\003"));
    terminal.wait();
    EXPECT_THAT(terminal.output(), testing::AllOf(HasSubstr("caught 0"), HasSubstr("caught 1")));
    EXPECT_THAT(processes("sleep 600"), IsEmpty());
}

TEST_F(Ranks, AKilledKeeperTakesTheJobWithIt) {
    Background job =
        launch_until("ready", "gpurun --gpus all sh -c 'echo $PPID > keeper; setsid use-card --wait & wait'");
    kill(std::stoi(must(read_file(path("keeper")))), SIGKILL);
    EXPECT_EQ(job.wait(), 125);
    EXPECT_THAT(processes("use-card"), IsEmpty());
    output_of("gpurun --gpus all true");
}

TEST_F(Ranks, ASingleProgramKeepsItsStatusStreamsAndDescriptors) {
    const Captured captured = shell("echo in | gpurun --gpus 1 sh -c 'cat; echo three >&3; exit 42' 3>&2");
    EXPECT_EQ(captured.status, 42);
    EXPECT_EQ(captured.output, "in\n");
    EXPECT_EQ(captured.error, "three\n");
    EXPECT_EQ(shell("gpurun --gpus 1 no-such-program").status, 127);
    EXPECT_EQ(output_of("gpurun --gpus 1 sh -c 'echo closed >&3' 3>&1 <&- >&- 2>&-"), "closed");
}

} // namespace
} // namespace gpurun
