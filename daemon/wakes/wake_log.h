#pragma once

#include "base/process.h"
#include "daemon/wakes/trace.h"
#include "diagnosis/activity.h"

#include <deque>

namespace gpurun {

// Turns trace events into the list of who woke which card.
class WakeLog {
public:
    // Forgets all other cards, but not their wakes.
    void follow(std::span<const Gpu> gpus);
    void note(const TraceEvent& event);

    // The oldest first.
    std::vector<Wake> recent() const;

private:
    struct Sighting {
        Wake wake;
        std::chrono::milliseconds time; // Since boot, counting system sleep.
    };
    struct Card {
        Gpu gpu;
        Strings bridges;
        std::string time_asleep; // The kernel's total, at the last wake.
        std::optional<Sighting> suspect;
    };

    static Sighting identify(const TraceEvent& event);
    static void suspect(Card& card, const TraceEvent& event);
    void confirm(Card& card, const TraceEvent& event);

    std::vector<Card> cards_;
    std::deque<Sighting> wakes_;
    uint64_t last_serial_ = 0;
};

} // namespace gpurun
