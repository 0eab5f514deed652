#include "base/format.h"
#include "base/process.h"
#include "base/report.h"

#include "client/ctl/cli/output.h"
#include "client/ctl/diagnosis/commands.h"
#include "client/ctl/diagnosis/look.h"
#include "client/ctl/diagnosis/watch_screen.h"
#include "machine/discover.h"
#include "names/names.h"

#include <poll.h>
#include <sys/signalfd.h>

#include <algorithm>
#include <array>
#include <csignal>

namespace gpurun {
namespace {

using namespace std::chrono_literals;

// The kernel announces no change of power state, so a watcher has to poll.
constexpr Duration power_interval = 250ms;
constexpr Duration activity_interval = 1s;

class Sampler {
public:
    Sample take(const Sample& before) {
        Sample sample = before;
        sample.time = elapsed();
        for (Gpu& gpu : sample.machine.gpus)
            gpu.power = read_power(gpu.sysfs_path);
        if (sample.time >= next_look_ || sample.machine.gpus != before.machine.gpus) {
            sample.machine = read_machine(before.machine);
            sample.activity = look_at_activity(sample.machine);
            mark_busy(sample.activity.holders, before.activity.holders);
            // With thousands of processes, looking less often keeps watching cheap.
            next_look_ = sample.time +
                         std::clamp(20 * (elapsed() - sample.time), activity_interval, 5 * activity_interval);
        }
        for (const Gpu& gpu : sample.machine.gpus)
            sample.times[gpu.address] = read_power_times(system_, gpu);
        return sample;
    }

private:
    Duration elapsed() const { return std::chrono::duration_cast<Duration>(Clock::now() - start_); }

    // Asking NVIDIA's driver for a card's identity again and again would keep the card from sleeping.
    static Snapshot read_machine(const Snapshot& before) {
        Snapshot machine = discover_gpus();
        for (Gpu& gpu : machine.gpus) {
            const Gpu* known = before.find(gpu.address);
            if (known == nullptr || known->driver != gpu.driver)
                return describe_machine();
            gpu.name = known->name;
            gpu.uuid = known->uuid;
            gpu.nvidia_minor = known->nvidia_minor;
        }
        return machine;
    }

    SystemReader system_{Environment::current()};
    Clock::time_point start_ = Clock::now();
    Duration next_look_{};
};

void print_event(const MonitorEvent& event) {
    Json document = event.details;
    document["event"] = event.kind;
    document["gpu"] = event.gpu;
    document["time"] =
        std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
    print_json(document);
}

std::string event_line(const MonitorEvent& event) {
    const time_t now = time(nullptr);
    tm local{};
    localtime_r(&now, &local);
    return formatted("{:02}:{:02}:{:02}  {}  {}", local.tm_hour, local.tm_min, local.tm_sec, event.gpu,
                     event.text);
}

std::vector<MonitorEvent> summaries(const Monitor& monitor) {
    std::vector<MonitorEvent> events;
    for (const Gpu& gpu : monitor.latest().machine.gpus) {
        const Timeline& timeline = monitor.timeline(gpu);
        events.push_back({"summary",
                          gpu.address,
                          timeline.describe(),
                          {{"seconds", timeline.seconds},
                           {"share_asleep", timeline.share_asleep()},
                           {"wakes", timeline.wakes}}});
    }
    return events;
}

UniqueFd catch_end_signals() {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    UniqueFd fd(signalfd(-1, &signals, SFD_CLOEXEC));
    if (fd)
        sigprocmask(SIG_BLOCK, &signals, nullptr);
    return fd;
}

// False when a signal has come, or the output has lost its reader.
bool pause_for(Duration time, const UniqueFd& signals) {
    std::array<pollfd, 2> watched{{{signals.get(), POLLIN, 0}, {STDOUT_FILENO, 0, 0}}};
    return poll(watched.data(), watched.size(), static_cast<int>(time.count())) <= 0;
}

Result<int> watch_gpus(const std::string& duration, Format format) {
    const auto limit = duration.empty() ? Duration::max() : parse_duration(duration);
    if (!limit) {
        report("--duration: {}", limit.error().message);
        return exit_bad_usage;
    }
    const bool on_screen = format == Format::text && isatty(STDOUT_FILENO) != 0 &&
                           Environment::current().value("TERM") != "dumb";
    const UniqueFd signals = catch_end_signals();
    std::deque<std::string> recent;
    const auto report_all = [&](const std::vector<MonitorEvent>& events) {
        for (const MonitorEvent& event : events) {
            if (format == Format::json)
                print_event(event);
            else if (on_screen)
                recent.push_back(event_line(event));
            else
                print_line(event_line(event));
        }
        while (recent.size() > 100)
            recent.pop_front();
    };
    Sampler sampler;
    Monitor monitor;
    do {
        report_all(monitor.add(sampler.take(monitor.latest())));
        if (on_screen)
            draw_watch_screen(monitor, recent);
    } while (monitor.latest().time < *limit &&
             pause_for(std::min(power_interval, *limit - monitor.latest().time), signals));
    report_all(summaries(monitor));
    return 0;
}

} // namespace

void add_watch_command(CommandLine& gpurunctl) {
    CommandLine watch =
        gpurunctl.subcommand("watch", "Follow the GPUs' sleep and programs live, without waking them");
    auto& duration = watch.make_options<std::string>();
    watch.option("--duration", "DURATION", duration, "End after this time, such as 10m");
    watch.action([&](Format format) { return watch_gpus(duration, format); });
}

} // namespace gpurun
