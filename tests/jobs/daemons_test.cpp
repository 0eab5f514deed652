#include "tests/jobs/workstation.h"

#include <sys/stat.h>

#include <list>

namespace gpurun {
namespace {

struct Daemons : testing::Test, Workstation {
    // The words that run a command as another user, or nothing where that cannot be done.
    std::optional<std::string> as_user(unsigned uid) const {
        chmod(testbed.root().c_str(), 0755);
        chmod((testbed.root() + "/stand-in").c_str(), 0777);
        std::string words = formatted("setpriv --reuid={0} --regid={0} --clear-groups ", uid);
        for (const std::string& node : list_directory(testbed.root() + "/dev"))
            if (node.starts_with("nvidia"))
                chmod((testbed.root() + "/dev/" + node).c_str(), 0666);
        return geteuid() == 0 && shell(words + "use-card").status == 0 ? std::optional(words) : std::nullopt;
    }

    void check_survival(const std::function<void()>& restart) {
        Background running = hold("--gpus all");
        Background first = launch_until("waiting", "gpurun --gpus all sh -c 'echo first >> order'");
        Background second = launch_until("waiting", "gpurun --gpus all sh -c 'echo second >> order'");
        restart();
        EXPECT_TRUE(eventually([&] {
            const Json listed = jobs();
            return listed.size() == 3 && !listed[0].value("command", "").empty();
        }));
        EXPECT_FALSE(is_idle());
        output_of(formatted("gpurunctl cancel {}", running.pid()));
        EXPECT_EQ(first.wait() + second.wait(), 0);
        EXPECT_EQ(output_of("cat order"), "first\nsecond");
    }
};

TEST_F(Daemons, TwentyFirstLaunchesStartOneDaemon) {
    environment.unset("DBUS_SYSTEM_BUS_ADDRESS");
    std::list<Background> burst;
    for (int job = 0; job < 20; ++job)
        burst.push_back(launch("gpurun --gpus 1 use-card --mib 20000"));
    for (Background& job : burst)
        EXPECT_EQ(job.wait(), 0) << job.output();
    EXPECT_EQ(processes("gpurund").size(), 1);
}

TEST_F(Daemons, TheEmbeddedOneLeavesWhenIdle) {
    set_job_settings("warm_time = \"100ms\"");
    output_of("gpurun --gpus 1 use-card");
    EXPECT_TRUE(eventually([&] { return processes("bin/gpurun").empty(); }));
}

TEST_F(Daemons, JobsSurviveTheEmbeddedOneBeingKilled) {
    check_survival([&] { kill_processes("gpurund --embedded"); });
}

TEST_F(Daemons, JobsSurviveARestartOfTheSystemOne) {
    start_daemon();
    check_survival([&] {
        stop_daemon(SIGKILL);
        start_daemon();
    });
    EXPECT_THAT(processes("--embedded"), IsEmpty());
}

TEST_F(Daemons, ADaemonThatAJobRestartedIsNoPartOfIt) {
    Background job = hold("--gpus all", "go");
    kill_processes("gpurund --embedded");
    ASSERT_TRUE(eventually([&] { return !jobs().at(0).value("command", "").empty(); }));
    const std::vector<pid_t> restarted = processes("gpurund --embedded");
    write("go", "");
    EXPECT_EQ(job.wait(), 0);
    EXPECT_TRUE(is_idle());
    EXPECT_EQ(processes("gpurund --embedded"), restarted);
}

TEST_F(Daemons, TwoUsersWithoutRootShareTheCards) {
    const auto alice = as_user(61001);
    const auto bob = as_user(61002);
    if (!alice || !bob)
        GTEST_SKIP() << "needs root, and a build that other users can run";
    Background first = launch_until("GPU-", *alice + "gpurun --gpus 3 use-card --after go");
    EXPECT_EQ(output_of(*bob + "gpurun --gpus 1 printenv CUDA_VISIBLE_DEVICES"), "3");
    Background second = launch_until("waiting", *bob + "gpurun --gpus 4 use-card");
    EXPECT_EQ(processes("gpurund --embedded").size(), 2);
    EXPECT_THAT(output_of(*bob + "gpurunctl jobs"), HasSubstr("61001"));
    EXPECT_THAT(shell(formatted("{}gpurunctl cancel {}", *bob, first.pid())).error,
                HasSubstr("another user"));
    write("go", "");
    EXPECT_EQ(first.wait() + second.wait(), 0);
}

TEST_F(Daemons, UsersOfTheSystemOneTakeTurnsAndSeeOnlyTheirOwnCommands) {
    const auto alice = as_user(61001);
    const auto bob = as_user(61002);
    if (!alice || !bob)
        GTEST_SKIP() << "needs root, and a build that other users can run";
    start_daemon();
    const std::string order = write("order", "", 0666);
    std::list<Background> queue;
    queue.push_back(launch_until("ready", *alice + "gpurun --gpus all use-card --until go"));
    for (const auto& [user, name] : {std::pair(*alice, "a"), {*alice, "a"}, {*bob, "b"}})
        queue.push_back(
            launch_until("waiting", user + "gpurun --gpus all sh -c 'printf " + name + " >> order'"));
    EXPECT_THAT(output_of(*bob + "gpurunctl jobs"),
                testing::AllOf(HasSubstr("printf b"), Not(HasSubstr("printf a"))));
    write("go", "");
    for (Background& job : queue)
        EXPECT_EQ(job.wait(), 0);
    EXPECT_EQ(must(read_file(order)), "baa");
}

bool is_warm(const Workstation& machine) {
    return !machine.processes("cuda-warm").empty();
}

TEST(WarmStart, FollowsAPlainCudaProgramForAWhile) {
    const Workstation server;
    server.set_job_settings("warm_time = \"200ms\"");
    server.output_of("gpurun true");
    EXPECT_THAT(server.processes("gpurund"), IsEmpty());
    const Background program = server.launch_until("ready", "gpurun use-card --until go");
    EXPECT_TRUE(eventually([&] { return is_warm(server); }));
    server.write("go", "");
    EXPECT_TRUE(eventually([&] { return !is_warm(server); }));
}

TEST(WarmStart, DoesNotMakeACardBusy) {
    const Workstation server("cuda-4", WithDaemon::yes);
    server.output_of("gpurun --gpus 1 use-card");
    EXPECT_TRUE(eventually([&] { return is_warm(server); }));
    EXPECT_TRUE(server.is_idle());
}

TEST(WarmStart, CostsALaptopItsSleepOnlyOnRequest) {
    Workstation laptop("laptop", WithDaemon::yes);
    laptop.output_of("gpurun use-card && gpurun --gpus 1 use-card && gpurunctl jobs");
    laptop.output_of("for i in $(seq 30); do gpurun --gpus 1 true; done");
    EXPECT_FALSE(is_warm(laptop));
    laptop.stop_daemon();
    laptop.set_job_settings("warm = \"always\"");
    laptop.output_of("gpurun use-card");
    EXPECT_TRUE(eventually([&] { return is_warm(laptop); }));
}

TEST(WarmStart, CanBeTurnedOff) {
    const Workstation server;
    server.set_job_settings("warm = \"never\"");
    server.output_of("gpurun use-card && gpurun --gpus 1 use-card && gpurunctl jobs");
    EXPECT_FALSE(is_warm(server));
}

} // namespace
} // namespace gpurun
