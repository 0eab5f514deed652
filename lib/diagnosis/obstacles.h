#pragma once

#include "diagnosis/finding.h"
#include "diagnosis/power_facts.h"
#include "holders/holders.h"

namespace gpurun {

// What in the machine's set-up keeps a card from its deepest sleep, ranked. `held_by_daemon` says that
// the card's own power/control is "on" for a launch, and will be handed back.
Findings sleep_obstacles(const CardFacts& card, const PowerFacts& facts, bool held_by_daemon);

// What the card's driver, or the lack of one, has against its sleep.
std::optional<Finding> driver_obstacle(const CardFacts& card, const PowerFacts& facts);

SleepsWhen sleeps_when(const CardFacts& card, const PowerFacts& facts);

// Nobody expects a server's cards to sleep, nor an eGPU, nor the card that the session runs on.
bool expected_to_sleep(const CardFacts& card, const PowerFacts& facts);

// Without a driver because the daemon has switched it off until a program asks for it.
bool switched_off(const CardFacts& card, const PowerFacts& facts);

// "its sound function 0000:01:00.1"
std::string name_sibling(const PciFunction& function);

// The heading of the files that `doctor --fix` creates.
inline constexpr std::string_view fix_heading =
    "# Written by `gpurunctl doctor --fix`; `gpurunctl doctor --undo` removes it.\n";

} // namespace gpurun
