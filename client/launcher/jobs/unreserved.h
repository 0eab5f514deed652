#pragma once

#include "client/launcher/jobs/compute_cards.h"

namespace gpurun {

// Whether a mask with the visible cards in another order is sure to hide none.
bool may_reorder(const Snapshot& machine, const ComputeCards& cards, const Environment& environment);

// The visible cards with those that jobs have reserved at the end, and otherwise `best` at the front.
// Nothing where none is reserved, or where a mask in that order could hide a card.
std::optional<ComputeDevices> unreserved_first(const Snapshot& machine, const ComputeCards& cards,
                                               const Environment& environment, const Gpu* best = nullptr);

} // namespace gpurun
