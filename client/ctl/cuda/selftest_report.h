#pragma once

#include "client/ctl/cli/command_line.h"
#include "cuda_selftest/selftest.h"

namespace gpurun {

struct VisibleCard : TestedCard {
    std::string address;
    std::string name;
    std::string uuid;
};

// Prints each check as it ends, or one JSON document after the last. A terminal also shows what is running.
class SelftestReport {
public:
    SelftestReport(Format format, const std::vector<VisibleCard>& cards, const std::string& cuda_version,
                   size_t bytes);

    SelftestObserver observer();
    void note(const std::string& text);
    void add(const Check& check);
    // Whether every check passed.
    bool conclude();

private:
    void show_progress(const std::string& text) const;

    Format format_;
    Json document_;
    size_t failures_ = 0;
};

} // namespace gpurun
