#pragma once

#include "model/decision.h"
#include "model/evidence.h"

namespace gpurun {

// The sum of weights from which a program goes to the discrete card.
constexpr int discrete_threshold = 10;
// On battery, this much of the sum must be more than hints, unless the program computes.
constexpr int clear_threshold = 7;

// Inspection's verdict. The reasons are the verdict in a sentence, then the signals by weight, then the
// evidence's problems.
Decision weigh(const Evidence& evidence, bool on_battery);

} // namespace gpurun
