#include "tests/diagnosis/patient.h"

#include "base/files.h"
#include "daemon/wakes/trace.h"
#include "diagnosis/causes.h"

#include <fcntl.h>
#include <sys/stat.h>

namespace gpurun {
namespace {

// A laptop whose daemon reads trace lines that the test writes. tests/vm has the real kernel's.
class TracedLaptop : public Patient {
public:
    TracedLaptop() {
        const std::string instance = "/sys/kernel/tracing/instances/run/";
        for (const char* name : {"buffer_size_kb", "buffer_percent", "tracing_on", "options/record-tgid",
                                 "events/rpm/rpm_resume/filter", "events/rpm/rpm_resume/enable",
                                 "events/rpm/rpm_idle/filter", "events/rpm/rpm_idle/enable"})
            testbed.write(instance + name, "");
        mkfifo(file(instance + "trace_pipe").c_str(), 0600);
        pipe_.reset(open(file(instance + "trace_pipe").c_str(), O_RDWR | O_CLOEXEC));
        start_daemon();
    }

    void wake(const std::string& name, pid_t pid) {
        set(card, "power/runtime_suspended_time", std::to_string(++wakes_));
        const auto line = [](const std::string& thread, pid_t id, const std::string& event) {
            return formatted("{:>16}-{:<7} [001] d..1.  12.3: {} cnt-1  dep-0  auto-1\n", thread, id, event);
        };
        must(
            write_all(pipe_.get(), line(name, pid, "rpm_resume: " + bridge + " flags-4") +
                                       line("kworker/0:1", no_process, "rpm_resume: " + bridge + " flags-0") +
                                       line("kworker/0:1", no_process, "rpm_idle: " + card + " flags-1")));
        EXPECT_TRUE(
            eventually([&] { return dump_json(why()).contains(formatted("\"serial\":{}", wakes_)); }));
    }

    static constexpr pid_t no_process = 1 << 23;

private:
    UniqueFd pipe_;
    int wakes_ = 0;
};

TEST(Wakes, NamesAPollerThatHasGoneAndWhatStartedIt) {
    TracedLaptop laptop;
    for (int i = 0; i < 3; ++i) {
        const Background poller = laptop.hold("sensors", {});
        laptop.wake("sensors", poller.pid());
    }
    laptop.wake("kworker/1:0", TracedLaptop::no_process);
    laptop.wake("gpurund", laptop.daemon().pid());
    const Json causes = laptop.causes();
    ASSERT_THAT(verdicts(causes), ElementsAre("woken: wakes-it", "woken: harmless", "woken: harmless"));
    EXPECT_THAT(field(causes, "woken"),
                AllOf(HasSubstr("3 times"), HasSubstr("by sensors, started by diagnosis_test")));
    EXPECT_THAT(causes[1].value("summary", ""), HasSubstr("by the kernel"));
    EXPECT_THAT(causes[2].value("summary", ""), HasSubstr("for a launch"));
}

TEST(Wakes, TheDaemonHasNoTimerWhileTheCardSleeps) {
    TracedLaptop laptop;
    laptop.wake("lspci", TracedLaptop::no_process + 1);
    laptop.run({"gpurunctl", "watch", "--duration", "0"});
    const std::string directory = formatted("/proc/{}/fdinfo/", laptop.daemon().pid());
    const auto armed = [&](const std::string& descriptor) {
        const std::string info = read_attribute(directory + descriptor);
        return info.contains("it_value:") && !info.contains("it_value: (0, 0)");
    };
    ASSERT_THAT(list_directory(directory), Not(IsEmpty()));
    EXPECT_TRUE(eventually([&] { return std::ranges::none_of(list_directory(directory), armed); }));
}

TEST(Wakes, WhySaysWhenItCannotKnow) {
    const Patient laptop("laptop", WithDaemon::yes);
    EXPECT_TRUE(eventually([&] {
        return laptop.run({"gpurunctl", "why"})
            .output.contains("not known: the kernel's tracefs is not available");
    }));
}

TEST(Wakes, AThreadsNameCannotPassForTheRestOfTheLine) {
    const auto event = parse_trace_line(
        " a-1 [: rpm_idle-4242    [000] d..1.  1.5: rpm_resume: 0000:00:01.0 flags-4 cnt-1  dep-0");
    ASSERT_TRUE(event);
    EXPECT_EQ(event->thread, 4242);
    EXPECT_EQ(event->thread_name, "a-1 [: rpm_idle");
    EXPECT_EQ(event->device, bridge);
    EXPECT_FALSE(parse_trace_line("CPU:0 [LOST 12 EVENTS]"));
}

TEST(Wakes, TheLastOneIsKeptHoweverOld) {
    const Activity activity{.wakes = {{.serial = 1, .gpu = card, .age_ms = 9'000'000, .name = "lspci"},
                                      {.serial = 2, .gpu = card, .age_ms = 8'000'000, .name = "conky"}}};
    const auto wakers = recent_wakers({.address = card}, activity);
    ASSERT_EQ(wakers.size(), 1U);
    EXPECT_EQ(wakers[0].last.name, "conky");
}

TEST(Wakes, OtherPeoplesProgramsGoUnnamed) {
    Activity activity{.holders = {{.uid = 1000, .name = "mine"},
                                  {.uid = 1001, .name = "secret"},
                                  {.uid = 0, .name = "Xorg"}},
                      .launches = {{.uid = 1001, .name = "secret"}},
                      .wakes = {{.uid = 1001, .name = "secret", .parent = "secret"}, {.name = "secret"}}};
    hide_other_users(activity, 0);
    EXPECT_THAT(dump_json(activity), HasSubstr("secret"));
    hide_other_users(activity, 1000);
    EXPECT_THAT(dump_json(activity), AllOf(Not(HasSubstr("secret")), HasSubstr("mine"), HasSubstr("Xorg")));
}

} // namespace
} // namespace gpurun
