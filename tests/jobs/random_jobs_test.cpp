#include "tests/jobs/workstation.h"

#include <array>
#include <list>
#include <random>

namespace gpurun {
namespace {

// The jobs go through the system daemon and an embedded one by turns, so the two compete for the locks.
TEST(RandomJobs, NeverDoubleBookACardOrLeakALease) {
    constexpr int job_count = 2000;
    constexpr size_t at_once = 12;
    Workstation server("cuda-4", WithDaemon::yes);
    server.compile("bin/tenant", must(read_file(source_path("tests/jobs/tenant.c"))));
    std::mt19937 random(testing::UnitTest::GetInstance()->random_seed());
    RecordProperty("seed", testing::UnitTest::GetInstance()->random_seed());
    const auto one_in = [&](unsigned count) { return random() % count == 0; };

    struct Launched {
        Background process;
        bool doomed;
    };
    std::list<Launched> launched;
    const auto finish_oldest = [&] {
        Launched& oldest = launched.front();
        const int status = oldest.process.wait();
        EXPECT_TRUE(status == 0 || (oldest.doomed && status > 128)) << status << oldest.process.output();
        launched.pop_front();
    };
    for (int job = 0; job < job_count; ++job) {
        constexpr std::array fates{"exits", "leaves-a-worker", "is-killed", "loses-its-launcher"};
        const size_t fate = one_in(4) ? random() % fates.size() : 0;
        const unsigned gib = one_in(2) ? 24 : 1 + random() % 16;
        Strings argv{"gpurun", "--gpus", std::to_string(one_in(4) ? 1 + random() % 4 : 1)};
        if (gib < 24)
            argv.insert(argv.end(), {"--mem", formatted("{}G", gib)});
        argv.insert(argv.end(), {"tenant", std::to_string(gib), fates[fate]});
        Spawn request = server.command({});
        request.argv = argv;
        request.argv.front() = build_path("bin/gpurun");
        if (job / 100 % 2 == 1)
            request.environment.set("GPURUN_RUNTIME_DIR", server.path("no-system-daemon"));
        launched.push_back({Background(request), fate >= 2});

        if (one_in(8)) {
            Launched& victim = *std::next(launched.begin(), static_cast<int>(random() % launched.size()));
            victim.doomed = true;
            kill(victim.process.pid(), std::array{SIGKILL, SIGTERM, SIGINT}[random() % 3]);
        }
        if (one_in(400)) {
            server.kill_processes("gpurund --embedded");
            server.stop_daemon(SIGKILL);
            server.start_daemon();
        }
        if (launched.size() == at_once)
            finish_oldest();
    }
    while (!launched.empty())
        finish_oldest();

    EXPECT_EQ(read_attribute(server.path("double-booked")), "");
    EXPECT_GT(lines_of(must(read_file(server.path("started")))).size(), job_count * 3 / 4);
    EXPECT_TRUE(eventually([&] { return server.jobs().empty() && server.processes("tenant").empty(); }));
    EXPECT_TRUE(eventually([&] { return list_directory(server.path("run/leases")).empty(); }));
    EXPECT_TRUE(server.is_idle());
}

} // namespace
} // namespace gpurun
