#pragma once

#include "base/owners.h"
#include "base/result.h"
#include "base/text.h"

namespace gpurun {

// The kernel has no tracepoint for "this process woke that device", and rpm_resume on a card fires for every
// request to an awake one, thousands of times a second. Two rare events mark a real wake instead.
struct TraceEvent {
    enum class Kind {
        bridge_asked, // rpm_resume on a bridge: the first thing that the waking process does.
        card_settled, // rpm_idle, asynchronous and without a put: the last step of a resume.
    };

    Kind kind = Kind::bridge_asked;
    std::string device;
    pid_t thread = 0;
    std::string thread_name; // Empty when the kernel has not noted it.
    bool in_use = false;     // Something has a reference on the device.
};

// One line of trace_pipe.
std::optional<TraceEvent> parse_trace_line(std::string_view line);

// Makes or takes over a tracefs instance, limits it to these devices' events, and opens its trace_pipe.
// Blocks, as the kernel waits for a grace period at each step.
Result<UniqueFd> start_trace(const std::string& instance, const Strings& cards, const Strings& bridges);

} // namespace gpurun
