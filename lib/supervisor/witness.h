#pragma once

#include "base/owners.h"

#include <sys/types.h>

namespace gpurun {

// A signal does not say whether it was sent to one process or to its whole group, where the ranks have it
// already. The witness is an idle member of the group: it gets only the second kind.
class GroupWitness {
public:
    // Every signal must be blocked.
    GroupWitness();
    GroupWitness(const GroupWitness&) = delete;
    ~GroupWitness();

    // Safe in a signal handler.
    bool group_got(int signal_number) const;

private:
    UniqueFd socket_;
    pid_t pid_ = -1;
};

} // namespace gpurun
