#include "daemon/wakes/wake_log.h"

#include "base/files.h"
#include "diagnosis/power_facts.h"
#include "holders/processes.h"

#include <algorithm>
#include <ctime>

namespace gpurun {
namespace {

using namespace std::chrono_literals;

constexpr size_t wakes_kept = 128;

std::chrono::milliseconds since_boot() {
    timespec now{};
    clock_gettime(CLOCK_BOOTTIME, &now);
    return std::chrono::milliseconds(int64_t{now.tv_sec} * 1000 + now.tv_nsec / 1'000'000);
}

std::string read_time_asleep(const Gpu& gpu) {
    return read_attribute(gpu.sysfs_path + "/power/runtime_suspended_time");
}

bool is_shell(std::string_view name) {
    return name == "sh" || name == "dash" || name == "bash";
}

// A status bar runs its poller through `sh -c`, and the bar is what the user has to find.
std::string starter_of(const ProcessStatus& process) {
    const auto parent = read_process_status(process.parent);
    if (!parent)
        return "";
    const auto grandparent = is_shell(parent->name) ? read_process_status(parent->parent) : std::nullopt;
    return grandparent && grandparent->uid == process.uid ? grandparent->name : parent->name;
}

} // namespace

void WakeLog::follow(std::span<const Gpu> gpus) {
    cards_.clear();
    for (const Gpu& gpu : gpus)
        cards_.push_back({gpu, bridge_addresses(gpu), read_time_asleep(gpu)});
}

void WakeLog::note(const TraceEvent& event) {
    for (Card& card : cards_) {
        if (event.kind == TraceEvent::Kind::bridge_asked && std::ranges::contains(card.bridges, event.device))
            suspect(card, event);
        else if (event.kind == TraceEvent::Kind::card_settled && event.device == card.gpu.address)
            confirm(card, event);
    }
}

std::vector<Wake> WakeLog::recent() const {
    const auto now = since_boot();
    std::vector<Wake> wakes;
    for (const auto& [wake, time] : wakes_) {
        wakes.push_back(wake);
        wakes.back().age_ms = (now - time).count();
    }
    return wakes;
}

// The process is looked at while it waits for the card, as a poller is gone soon after.
WakeLog::Sighting WakeLog::identify(const TraceEvent& event) {
    constexpr pid_t kthreadd = 2;
    Wake wake{.pid = event.thread,
              .name = event.thread_name.empty() ? "an unknown program" : event.thread_name};
    const auto thread = read_process_status(event.thread);
    const auto process = thread && thread->pid != event.thread ? read_process_status(thread->pid) : thread;
    if (event.thread == 0 || (process ? process->parent == kthreadd : wake.name.starts_with("kworker/")))
        wake = {.by = Wake::By::kernel};
    else if (process && process->pid == getpid())
        wake = {.by = Wake::By::daemon};
    else if (process)
        wake = {
            .pid = process->pid, .uid = process->uid, .name = process->name, .parent = starter_of(*process)};
    return {wake, since_boot()};
}

// Once a bridge has power, kernel workers resume all that is behind it, often ahead of the process that
// asked. They must not take its place.
void WakeLog::suspect(Card& card, const TraceEvent& event) {
    Sighting seen = identify(event);
    const bool under_way = card.suspect && seen.time - card.suspect->time < 2s;
    const bool knows_less = under_way && seen.wake.pid == card.suspect->wake.pid && !seen.wake.uid;
    if (!(under_way && seen.wake.by == Wake::By::kernel) && !knows_less)
        card.suspect = std::move(seen);
}

void WakeLog::confirm(Card& card, const TraceEvent& event) {
    std::optional<Sighting> waker = std::exchange(card.suspect, std::nullopt);
    if (!waker || since_boot() - waker->time > 30s)
        waker = event.in_use ? std::optional(identify(event)) : std::nullopt;
    // The same event comes when a sibling function goes to sleep; then the card itself has not slept.
    if (const std::string total = read_time_asleep(card.gpu);
        !waker || std::exchange(card.time_asleep, total) == total)
        return;
    waker->wake.serial = ++last_serial_;
    waker->wake.gpu = card.gpu.address;
    wakes_.push_back(std::move(*waker));
    if (wakes_.size() > wakes_kept)
        wakes_.pop_front();
}

} // namespace gpurun
