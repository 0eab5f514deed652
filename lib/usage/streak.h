#pragma once

#include "base/process.h"

#include <algorithm>

namespace gpurun {

// Time spent in heavy use, less the time spent out of it: a loading screen is no fresh start, and occasional
// bursts never add up.
class Streak {
public:
    // Whether the streak has now lasted for `goal`.
    bool advance(bool heavy, Clock::duration step, Clock::duration goal) {
        length_ = heavy ? std::min(length_ + step, goal) : std::max(length_ - step, Clock::duration::zero());
        return heavy && length_ >= goal;
    }

    bool under_way() const { return length_ > Clock::duration::zero(); }

private:
    Clock::duration length_{};
};

} // namespace gpurun
