#pragma once

#include "desktop_entry/desktop_entry.h"
#include "signals/matcher.h"

namespace gpurun {

// Offers what a program says of itself: its categories, the formats it opens and the words that describe it.
void read_description(const DesktopEntry& entry, Matcher& matcher);

} // namespace gpurun
