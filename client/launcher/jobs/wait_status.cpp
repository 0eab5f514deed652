#include "client/launcher/jobs/wait_status.h"

#include "base/files.h"
#include "base/report.h"
#include "scheduling/placement.h"
#include "units/units.h"

#include <sys/ioctl.h>

namespace gpurun {
namespace {

constexpr std::string_view erase_line = "\r\033[K";

// A job in the background must not write over the prompt.
bool owns_terminal() {
    return tcgetpgrp(STDERR_FILENO) == getpgrp();
}

} // namespace

WaitStatus::WaitStatus(const Demand& demand)
    : wanted_(describe_demand(demand.count, demand.memory_bytes)),
      on_terminal_(owns_terminal() && Environment::current().value("TERM") != "dumb") {}

WaitStatus::~WaitStatus() {
    if (drawn_ && owns_terminal())
        std::ignore = write_all(STDERR_FILENO, erase_line);
}

void WaitStatus::set_place(JobId job, size_t ahead, std::string outsiders) {
    outsiders_ = std::move(outsiders);
    const bool first = !is_waiting();
    text_ = formatted("job {} is waiting for {}, {}", job, wanted_,
                      ahead == 0 ? "next in line" : formatted("with {} ahead of it", ahead));
    if (first && !on_terminal_)
        report_line(text_ + outsiders_);
}

void WaitStatus::redraw() {
    if (!is_waiting() || !on_terminal_ || !owns_terminal())
        return;
    const auto waited = std::chrono::floor<std::chrono::seconds>(Clock::now() - since_);
    std::string line = "gpurun: " + text_;
    if (waited.count() > 0)
        line += formatted(" ({})", format_duration(waited));
    line += outsiders_;
    if (winsize size{}; ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0)
        line.resize(std::min<size_t>(line.size(), size.ws_col - 1));
    std::ignore = write_all(STDERR_FILENO, std::string(erase_line) + line);
    drawn_ = true;
}

} // namespace gpurun
