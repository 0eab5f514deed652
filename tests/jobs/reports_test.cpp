// What users have reported against other GPU launchers. Dropped peer writes (FIDESlib#28) are in tests/cuda.

#include "tests/jobs/workstation.h"

#include <list>
#include <set>

namespace gpurun {
namespace {

struct Reported : testing::Test, Workstation {};

// task-spooler#59
TEST_F(Reported, MemoryThatIsReservedButNotYetAllocatedIsNotPromisedTwice) {
    std::list<Background> burst;
    for (int job = 0; job < 32; ++job)
        burst.push_back(launch("gpurun --mem 10G use-card --mib 10240 --after allocate"));
    const auto count = [&](std::string_view text) {
        return std::ranges::count_if(burst,
                                     [&](const Background& job) { return job.output().contains(text); });
    };
    ASSERT_TRUE(eventually([&] { return count("GPU-") + count("waiting") == 32; }));
    EXPECT_EQ(count("GPU-"), 8);
    write("allocate", "");
    for (Background& job : burst)
        EXPECT_EQ(job.wait(), 0) << job.output();
}

// task-spooler#2
TEST_F(Reported, ABurstStartsWithoutWaitingForEarlierJobsToSettle) {
    std::list<Background> burst;
    for (int job = 0; job < 3; ++job)
        burst.push_back(launch("gpurun --gpus 1 --no-wait use-card --after never"));
    std::set<std::string> cards;
    for (const Background& job : burst) {
        ASSERT_TRUE(says(job, "GPU-"));
        cards.insert(job.output());
    }
    EXPECT_EQ(cards.size(), 3);
}

// task-spooler#17
TEST_F(Reported, TheHeadOfTheQueueCanBeCancelled) {
    environment.set("CUDA_VISIBLE_DEVICES", "0");
    const Background outsider = launch_until("ready", "use-card --mib 24000 --until leave");
    Background head = launch_until("next in line", "gpurun --gpus 1 echo first");
    Background second = launch_until("1 ahead", "gpurun --gpus 1 echo second");
    output_of(formatted("gpurunctl cancel {}", head.pid()));
    EXPECT_EQ(head.wait(), 125);
    EXPECT_THAT(head.output(), HasSubstr("was cancelled"));
    write("leave", "");
    EXPECT_EQ(second.wait(), 0);
}

// gpustack#1633, setGPU#1
TEST_F(Reported, TheProgramSeesTheLeasedCardWhenCudaCountsAnotherFirst) {
    set_card(3, {{"speed", 100}});
    ASSERT_EQ(lines_of(output_of("use-card")).front(), card_uuid(3));
    EXPECT_THAT(lines_of(output_of("gpurun --gpus 1 sh -c 'echo $GPURUN_GPU; use-card'")),
                ElementsAre(card_address[0], card_uuid(0), "ready"));

    // An inherited ordinal means what it meant to CUDA.
    testbed.write("/sys/devices/pci0000:00/0000:00:02.0/0000:81:00.0/0000:82:01.0/0000:84:00.0/device",
                  "0x2330\n");
    testbed.write("/sys/devices/pci0000:00/0000:00:02.0/0000:81:00.0/0000:82:01.0/0000:84:00.0/uevent",
                  "DRIVER=nvidia\nPCI_CLASS=30200\nPCI_ID=10DE:2330\nPCI_SLOT_NAME=0000:84:00.0\n");
    EXPECT_EQ(lines_of(output_of("CUDA_VISIBLE_DEVICES=0 gpurun --gpus 1 use-card")).front(), card_uuid(3));
}

// hyperqueue#425
TEST_F(Reported, AnInheritedMaskIsNeverWidened) {
    environment.set("CUDA_VISIBLE_DEVICES", "2,3");
    EXPECT_THAT(lines_of(output_of("gpurun --gpus all use-card")),
                ElementsAre(card_uuid(2), card_uuid(3), "ready"));
    EXPECT_THAT(refusal_of("gpurun --gpus 3 true"), HasSubstr("CUDA_VISIBLE_DEVICES=2,3 leaves only 2"));
    EXPECT_THAT(refusal_of("gpurun --gpu 0 use-card"), HasSubstr("never widens"));
    EXPECT_THAT(refusal_of("CUDA_VISIBLE_DEVICES= gpurun --gpus 1 true"), HasSubstr("leaves none"));
}

// hyperqueue#461
TEST_F(Reported, CancellingEndsChildrenInOtherSessions) {
    Background job =
        launch_until("ready", "gpurun --gpus all sh -c 'sleep 600 & setsid use-card --wait & wait'");
    output_of(formatted("gpurunctl cancel {}", job.pid()));
    EXPECT_TRUE(is_idle());
    EXPECT_EQ(job.wait(), 128 + SIGTERM);
    EXPECT_THAT(processes("sleep 600"), IsEmpty());
    EXPECT_THAT(processes("use-card"), IsEmpty());
}

// pytorch#5736, pytorch#8805
TEST_F(Reported, ACardIsNotFreeWhileAWorkerOfAKilledJobHoldsIt) {
    write("rank", "(trap '' TERM; exec setsid use-card --mib 24000 --wait) & echo $$ > pid; wait");
    for (const bool kill_launcher : {false, true}) {
        Background job = launch_until("ready", "gpurun --gpu 0 --gpus 1 sh rank");
        Background next = launch_until("waiting", "gpurun --gpu 0 --gpus 1 use-card --mib 24000");
        kill(kill_launcher ? job.pid() : std::stoi(must(read_file(path("pid")))), SIGKILL);
        EXPECT_EQ(next.wait(), 0) << next.output();
        EXPECT_EQ(job.wait(), 128 + SIGKILL);
    }
}

// pytorch#126510, torchtune#1025
TEST_F(Reported, JobsMeetOnPortsOfTheirOwn) {
    compile("bin/meet", R"(
        #include <arpa/inet.h>
        #include <stdio.h>
        #include <stdlib.h>
        #include <unistd.h>
        int main(void) {
            struct sockaddr_in place = {AF_INET, htons(atoi(getenv("MASTER_PORT"))), {inet_addr(getenv("MASTER_ADDR"))}};
            int fd = socket(AF_INET, SOCK_STREAM, 0);
            if (atoi(getenv("RANK")) > 0) return 0;
            setbuf(stdout, NULL);
            puts("started");
            while (access("bind", 0)) usleep(10000);
            if (bind(fd, (void*)&place, sizeof place) || listen(fd, 1)) return 1;
            puts(getenv("MASTER_ADDR"));
            pause();
        })");
    const Background first = launch_until("started", "gpurun --gpus 2 --per-gpu meet");
    const Background second = launch_until("started", "gpurun --gpus 2 --per-gpu meet");
    write("bind", "");
    EXPECT_TRUE(says(first, "127.0.0.1"));
    EXPECT_TRUE(says(second, "127.0.0.1"));
}

// nvtop#267
TEST(ReportedOnALaptop, LookingAtJobsWakesNoCard) {
    Workstation laptop("laptop", WithDaemon::yes);
    laptop.testbed.write("/stand-in/calls", "");
    laptop.output_of("gpurunctl list && gpurunctl jobs && gpurun --dry-run --gpus 1 --mem 1G use-card");
    EXPECT_EQ(laptop.wakes("0000:01:00.0"), 0);
    EXPECT_EQ(must(read_file(laptop.testbed.root() + "/stand-in/calls")), "");
}

// nvitop#139, gpustat#125
TEST_F(Reported, ALostCardDoesNotStopTheOthers) {
    set_card(1, {{"fault", "lost"}});
    EXPECT_THAT(lines_of(output_of("gpurun --gpus all use-card")),
                ElementsAre(card_uuid(0), card_uuid(2), card_uuid(3), "ready"));
    EXPECT_THAT(refusal_of("gpurun --gpus 4 true"), HasSubstr(card_address[1] + " has failed"));
}

// vllm#13815
TEST_F(Reported, TheMaskIsOfIntegersAlsoWhenUuidsWereInherited) {
    environment.set("CUDA_VISIBLE_DEVICES", card_uuid(3) + "," + card_uuid(1).substr(0, 12));
    EXPECT_EQ(output_of("gpurun --gpus 2 printenv CUDA_VISIBLE_DEVICES CUDA_DEVICE_ORDER"),
              "1,3\nPCI_BUS_ID");
}

} // namespace
} // namespace gpurun
