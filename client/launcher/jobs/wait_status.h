#pragma once

#include "base/process.h"
#include "scheduling/slot.h"

namespace gpurun {

// Tells the user that a job is waiting: in a line that is kept up to date on a terminal, and otherwise once.
class WaitStatus {
public:
    explicit WaitStatus(const Demand& demand);
    WaitStatus(const WaitStatus&) = delete;
    ~WaitStatus();

    void set_place(JobId job, size_t ahead, std::string outsiders);
    // The clause about outside processes, as last set.
    const std::string& outsiders() const { return outsiders_; }
    bool is_waiting() const { return !text_.empty(); }
    bool is_live() const { return on_terminal_; }
    void redraw();

private:
    std::string wanted_;
    std::string text_;
    std::string outsiders_;
    Clock::time_point since_ = Clock::now();
    bool on_terminal_;
    bool drawn_ = false;
};

} // namespace gpurun
