#pragma once

#include "diagnosis/activity.h"
#include "diagnosis/finding.h"
#include "diagnosis/power_facts.h"

namespace gpurun {

// All the recent wakes of one card by one program.
struct Waker {
    Wake last;
    unsigned count = 0;
    uint64_t first_age_ms = 0;
};

// Those of the last 15 minutes, and the very last whenever it was; the most frequent first.
std::vector<Waker> recent_wakers(const Gpu& gpu, const Activity& activity);

// In D3cold, or switched off through bbswitch.
bool is_off(const CardFacts& card, const PowerFacts& facts);

// Why a card is awake, or sleeps less or more lightly than it could; ranked.
Findings causes_of_waking(const CardFacts& card, const PowerFacts& facts, const Activity& activity);

} // namespace gpurun
