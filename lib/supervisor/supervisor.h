#pragma once

#include "base/result.h"

#include <functional>
#include <vector>

namespace gpurun {

// What a job holds while it lives. Every call is made in the keeper, the process that outlasts the launcher.
class Tenancy {
public:
    enum class News { none, cancelled, expired };

    virtual ~Tenancy() = default;
    // Those that the keeper must leave open.
    virtual std::vector<int> descriptors() const = 0;
    // read_news() is called when this is readable, and a few times a second while it is -1.
    virtual int news_descriptor() const = 0;
    virtual News read_news() = 0;
    // The ranks have ended, but not all that they started.
    virtual void linger() = 0;
    virtual void end() = 0;
};

struct SupervisedJob {
    unsigned ranks = 1;
    unsigned first_rank = 0; // Its number in the tags.
    bool tag_output = false;
    // Runs in a new process and replaces it with the rank's program, or else gives an exit status.
    std::function<int(unsigned rank)> exec_rank;
    Tenancy* tenancy = nullptr;
};

struct JobOutcome {
    int wait_status = 0;  // Of the first rank that failed.
    int failed_rank = -1; // Set only when it failed by itself, and so ended the others.
    bool cancelled = false;
    bool stragglers = false; // The keeper stays behind with them.
};

// Runs the job to its end. Between this process and the ranks stands a keeper, which adopts whatever they
// leave behind. If either of the two is killed, the other ends the job.
Result<JobOutcome> supervise(const SupervisedJob& job);

// Ends this process by the signal in `wait_status`, if there is one; otherwise gives its exit status.
int imitate_exit(int wait_status);

} // namespace gpurun
