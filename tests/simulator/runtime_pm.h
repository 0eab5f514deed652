#pragma once

#include "base/process.h"
#include "tests/simulator/hardware.h"

#include <map>
#include <mutex>
#include <set>
#include <thread>

namespace gpurun {

// Plays the kernel on a thread of its own: a card is active while power/control is "on" or one of its nodes
// is open, and suspends shortly after. Each change is a line in /kernel.log.
class RuntimePm {
public:
    explicit RuntimePm(const Testbed& testbed);
    RuntimePm(const RuntimePm&) = delete;
    ~RuntimePm();

    void manage(const SimulatedGpu& gpu);
    void forget(const std::string& address);
    // Counts all that has happened up to this call.
    unsigned wakes(const std::string& address);

private:
    struct Card {
        SimulatedGpu gpu;
        std::string status;
        Clock::time_point next_step = Clock::time_point::max();
        int opens = 0;
        unsigned wakes = 0;
    };

    void run();
    void read_events();
    void step(Card& card);
    void set_status(Card& card, const std::string& status);

    const Testbed& testbed_;
    UniqueFd inotify_;
    UniqueFd log_;
    std::mutex mutex_;
    std::map<std::string, Card> cards_;
    std::map<int, std::string> watched_;
    std::set<int> node_watches_;
    bool stopping_ = false;
    std::jthread thread_;
};

} // namespace gpurun
