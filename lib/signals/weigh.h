#pragma once

#include "model/decision.h"
#include "model/evidence.h"

namespace gpurun {

// The sum of weights from which a program goes to the discrete card.
constexpr int discrete_threshold = 10;

// Inspection's verdict. On battery the sum must also include compute or clear 3D.
// The reasons are the verdict in a sentence, then the signals by weight, then the evidence's problems.
Decision weigh(const Evidence& evidence, bool on_battery);

} // namespace gpurun
