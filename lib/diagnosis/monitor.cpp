#include "diagnosis/monitor.h"

#include <algorithm>
#include <set>

namespace gpurun {
namespace {

constexpr size_t seconds_kept = 600;

// The kernel's totals also count the wakes that began and ended between two samples.
double share_awake(const Gpu& gpu, PowerTimes before, PowerTimes now) {
    const bool counted = now.awake_ms >= before.awake_ms && now.asleep_ms >= before.asleep_ms;
    const auto asleep =
        PowerTimes{now.awake_ms - before.awake_ms, now.asleep_ms - before.asleep_ms}.share_asleep();
    // The totals know nothing of a card that bbswitch has switched off.
    if (counted && asleep && !gpu.driver.empty())
        return 1 - *asleep;
    return is_resting(gpu.power) ? 0 : 1;
}

void extend(Timeline& timeline, Duration from, Duration to, double awake) {
    timeline.seconds += std::chrono::duration<double>(to - from).count();
    timeline.seconds_awake += std::chrono::duration<double>(to - from).count() * awake;
    constexpr Duration second = std::chrono::seconds(1);
    auto& cells = timeline.awake_by_second;
    while (from < to) {
        if (from % second == Duration::zero() || cells.empty())
            cells.push_back(0);
        const Duration piece = std::min(to - from, second - from % second);
        const auto filled = static_cast<double>((from % second).count());
        const auto added = static_cast<double>(piece.count());
        cells.back() = (cells.back() * filled + awake * added) / (filled + added);
        from += piece;
        if (cells.size() > seconds_kept)
            cells.pop_front();
    }
}

// Reports the holders or launches that are in `some` and not in `others`.
template <typename Process>
void report_only_in(const std::vector<Process>& some, const std::vector<Process>& others, const char* kind,
                    std::string_view verb, std::vector<MonitorEvent>& events) {
    std::set<std::pair<pid_t, std::string_view>> known;
    for (const Process& other : others)
        known.emplace(other.pid, other.gpu);
    for (const Process& process : some)
        if (!known.contains({process.pid, process.gpu}))
            events.push_back({kind,
                              process.gpu,
                              formatted("{} {}", name_process(process.name, process.pid), verb),
                              {{"pid", process.pid}, {"name", process.name}}});
}

void follow_activity(const Activity& before, const Activity& now, std::vector<MonitorEvent>& events) {
    report_only_in(now.launches, before.launches, "launched", "was launched on it", events);
    report_only_in(now.holders, before.holders, "opened", "has it open", events);
    report_only_in(before.holders, now.holders, "closed", "closed it", events);
    report_only_in(before.launches, now.launches, "ended", "ended", events);
}

void follow_wakes(const Activity& before, const Activity& now, std::vector<MonitorEvent>& events) {
    // A restarted daemon counts from one again.
    const uint64_t known =
        before.wakes.empty() || now.wakes.empty() || now.wakes.back().serial < before.wakes.back().serial
            ? 0
            : before.wakes.back().serial;
    for (const Wake& wake : now.wakes)
        if (wake.serial > known)
            events.push_back({"woken", wake.gpu, "woken by " + name_waker(wake), wake});
}

} // namespace

std::string Timeline::describe() const {
    return formatted("asleep {:.0f}% of the time, {} wake{}", share_asleep() * 100, wakes,
                     wakes == 1 ? "" : "s");
}

bool is_resting(const PowerReading& power) {
    // Without a driver a card counts as suspended while it has full power.
    return (power.asleep() && power.state != "D0") || (power.state == "D3cold" && power.status != "resuming");
}

std::string describe_power(const PowerReading& power) {
    const char* word = is_resting(power)              ? "asleep"
                       : power.status == "resuming"   ? "waking"
                       : power.status == "suspending" ? "falling asleep"
                                                      : "awake";
    return power.state.empty() ? word : formatted("{} ({})", word, power.state);
}

void Monitor::follow_power(const Gpu& gpu, const Sample& sample, std::vector<MonitorEvent>& events) {
    Timeline& timeline = timelines_[gpu.address];
    const Gpu* before = latest_.machine.find(gpu.address);
    if (before == nullptr || before->power.status != gpu.power.status ||
        before->power.state != gpu.power.state)
        events.push_back({"power",
                          gpu.address,
                          describe_power(gpu.power),
                          {{"power", gpu.power.status}, {"state", gpu.power.state}}});
    if (before == nullptr)
        return;
    const double awake = share_awake(gpu, latest_.times.at(gpu.address), sample.times.at(gpu.address));
    extend(timeline, latest_.time, sample.time, awake);
    if (!is_resting(before->power))
        return;
    const bool briefly = before->power.status == "suspended" && is_resting(gpu.power) && awake > 0;
    if (briefly)
        events.push_back({"brief-wake", gpu.address, "woke and went back to sleep"});
    timeline.wakes += briefly || !is_resting(gpu.power) ? 1 : 0;
}

std::vector<MonitorEvent> Monitor::add(Sample sample) {
    std::vector<MonitorEvent> events;
    for (const Gpu& gpu : sample.machine.gpus)
        follow_power(gpu, sample, events);
    for (const Gpu& gpu : latest_.machine.gpus)
        if (sample.machine.find(gpu.address) == nullptr)
            events.push_back({"removed", gpu.address, "removed"});
    if (std::exchange(started_, true))
        follow_wakes(latest_.activity, sample.activity, events);
    follow_activity(latest_.activity, sample.activity, events);
    latest_ = std::move(sample);
    return events;
}

} // namespace gpurun
