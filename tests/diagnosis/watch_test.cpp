#include "tests/diagnosis/patient.h"

#include "base/files.h"
#include "diagnosis/monitor.h"

#include <fcntl.h>
#include <sys/ioctl.h>

namespace gpurun {
namespace {

using namespace std::chrono_literals;

Sample sample_at(Duration time, bool asleep, PowerTimes times) {
    const PowerReading power{asleep ? "suspended" : "active", asleep ? "D3cold" : "D0"};
    return {.time = time,
            .machine = {{Gpu{.address = card, .driver = "nvidia", .power = power}}},
            .times = {{card, times}}};
}

// All that `watch` draws on a terminal of this size.
std::string screen_of(const Patient& machine, uint16_t rows) {
    const UniqueFd terminal(posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC));
    const winsize size{.ws_row = rows, .ws_col = 100};
    EXPECT_EQ(unlockpt(terminal.get()), 0);
    EXPECT_EQ(ioctl(terminal.get(), TIOCSWINSZ, &size), 0);
    UniqueFd screen(ioctl(terminal.get(), TIOCGPTPEER, O_RDWR | O_NOCTTY | O_CLOEXEC));
    Spawn request = machine.command({"NO_COLOR=1", "gpurunctl", "watch", "--duration", "300ms"});
    request.output = screen.get();
    const Background watch(request);
    screen.reset();
    std::string drawn;
    std::array<char, 4096> block{};
    for (ssize_t length = 0; (length = read(terminal.get(), block.data(), block.size())) > 0;)
        drawn.append(block.data(), length);
    return drawn;
}

TEST(Watch, CountsAWakeBetweenTwoSamples) {
    Monitor monitor;
    monitor.add(sample_at(0s, true, {0, 0}));
    const auto events = monitor.add(sample_at(1s, true, {250, 750}));
    ASSERT_EQ(events.size(), 1U);
    EXPECT_EQ(events[0].kind, "brief-wake");
    monitor.add(sample_at(2s, false, {1250, 750}));
    monitor.add(sample_at(4s, true, {1250, 2750}));
    const Timeline& timeline = monitor.timeline(monitor.latest().machine.gpus[0]);
    EXPECT_THAT(timeline.awake_by_second, ElementsAre(0.25, 1, 0, 0));
    EXPECT_EQ(timeline.describe(), "asleep 69% of the time, 2 wakes");
}

TEST(Watch, StreamsAProgramsVisitAsEvents) {
    const Patient laptop("laptop", WithDaemon::yes);
    Background watch = laptop.start({"gpurunctl", "watch", "--json"});
    const auto shows = [&](const char* part) {
        return eventually([&] { return watch.output().contains(part); });
    };
    ASSERT_TRUE(shows("suspended"));
    {
        const Background game = laptop.start({"gpurun", "-d", "sh", "-c", "exec sleep 600 3</dev/nvidia0"});
        ASSERT_TRUE(shows("opened") && shows("launched")) << watch.output();
    }
    ASSERT_TRUE(shows("closed") && shows("ended")) << watch.output();
    kill(watch.pid(), SIGINT);
    EXPECT_EQ(watch.wait(), 0);
    const std::string output = watch.output();
    Json summary;
    for (const std::string_view line : split(output, "\n"))
        if (const Json event = must(parse_json(line)); event.at("gpu") == card)
            summary = event;
    EXPECT_EQ(summary["event"], "summary");
    EXPECT_EQ(summary["wakes"], 1);
    EXPECT_LT(summary["share_asleep"], 1.0);
}

TEST(Watch, DrawsATimelineAndWhoRunsWhere) {
    const Patient laptop;
    const Background holder = laptop.hold("\033]0;x\7", {"/dev/dri/renderD128"});
    EXPECT_THAT(screen_of(laptop, 24),
                AllOf(HasSubstr("asleep (D3cold); asleep 100% of the time, 0 wakes"), HasSubstr("   ▁"),
                      HasSubstr("   █"), HasSubstr("\\x1b]0;x\\x07"), Not(HasSubstr("\033]"))));
}

TEST(Watch, FitsEveryCardOnASmallTerminal) {
    EXPECT_THAT(screen_of(Patient("cuda-4"), 10), HasSubstr(" 3 0000:84:00.0  awake (D0)"));
}

TEST(Watch, EndsWithItsReaderAndRefusesABadDuration) {
    const Patient laptop;
    EXPECT_THAT(laptop.shell("gpurunctl watch --json | head -n1").output, HasSubstr("\"power\""));
    const Captured refusal = laptop.run({"gpurunctl", "watch", "--duration", "soon"});
    EXPECT_EQ(refusal.status, 2);
    EXPECT_THAT(refusal.error, HasSubstr("--duration"));
}

} // namespace
} // namespace gpurun
