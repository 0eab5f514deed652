#pragma once

#include "diagnosis/activity.h"
#include "diagnosis/power_facts.h"
#include "units/units.h"

#include <deque>

namespace gpurun {

struct Sample {
    Duration time{}; // Since watching began.
    Snapshot machine;
    std::map<std::string, PowerTimes> times; // By address.
    Activity activity;
};

struct MonitorEvent {
    std::string kind; // power, brief-wake, removed, opened, closed, launched, ended or woken
    std::string gpu;
    std::string text;
    Json details = Json::object();
};

// One GPU's sleep since watching began.
struct Timeline {
    std::deque<double> awake_by_second; // The share of each of the last seconds; the newest last.
    double seconds_awake = 0;
    double seconds = 0;
    unsigned wakes = 0;

    double share_asleep() const { return seconds > 0 ? 1 - seconds_awake / seconds : 0; }
    // "asleep 80% of the time, 2 wakes"
    std::string describe() const;
};

// Asleep, or switched off behind the back of runtime PM.
bool is_resting(const PowerReading& power);
// "asleep (D3cold)"
std::string describe_power(const PowerReading& power);

// Makes events and timelines of a series of samples. The first sample's events say how things stand.
class Monitor {
public:
    std::vector<MonitorEvent> add(Sample sample);

    const Sample& latest() const { return latest_; }
    // For a GPU of the latest sample.
    const Timeline& timeline(const Gpu& gpu) const { return timelines_.at(gpu.address); }

private:
    void follow_power(const Gpu& gpu, const Sample& sample, std::vector<MonitorEvent>& events);

    Sample latest_;
    bool started_ = false;
    std::map<std::string, Timeline> timelines_;
};

} // namespace gpurun
