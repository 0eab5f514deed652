#pragma once

#include "daemon/core/daemon.h"
#include "daemon/jobs/helper.h"
#include "model/cards.h"

namespace gpurun {

// What is using a card.
struct Reading {
    Card card;
    // The processes are those that have it open, and CUDA opens every card whichever it uses.
    bool from_open_files = false;
};
using Readings = std::map<std::string, Reading>;

// Asks NVML about NVIDIA's cards, in a helper. Other cards, and these when NVML fails, are read from the
// kernel.
class CardReader {
public:
    using Done = std::function<void(Readings)>;

    explicit CardReader(Daemon& daemon);

    // One at a time. `done` may be called before this returns.
    void read(std::vector<Gpu> gpus, bool use_nvml, Done done);
    bool busy() const { return bool(done_); }

private:
    void finish(const CardReport& report);
    void stop_probe_later();

    Daemon& daemon_;
    Helper probe_;
    std::vector<Gpu> asked_;
    Done done_;
    Watch timer_; // For the answer while busy, and otherwise for the helper's end.
    std::string last_error_;
};

} // namespace gpurun
