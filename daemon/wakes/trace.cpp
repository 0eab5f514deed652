#include "daemon/wakes/trace.h"

#include "base/files.h"

#include <fcntl.h>
#include <sys/stat.h>

namespace gpurun {
namespace {

std::string device_filter(const Strings& devices) {
    Strings terms;
    for (const std::string& device : devices)
        terms.push_back(formatted("name == \"{}\"", device));
    return terms.empty() ? "name == \"none\"" : join(terms, " || ");
}

} // namespace

//    lspci-1234    [000] d..1.    12.345678: rpm_resume: 0000:00:01.0 flags-4 cnt-1  dep-0  auto-1 ...
// A thread chooses its own name, so the line is taken apart from the right.
std::optional<TraceEvent> parse_trace_line(std::string_view line) {
    const size_t event = line.rfind(": rpm_");
    const size_t cpu = line.rfind(" [", event);
    const size_t dash = line.rfind('-', cpu);
    if (event == std::string_view::npos || cpu == std::string_view::npos || dash == std::string_view::npos)
        return std::nullopt;
    const auto words = split(line.substr(event + 2), " ");
    const auto thread = parse_integer<pid_t>(trim(line.substr(dash + 1, cpu - dash)));
    if (!thread || words.size() < 4 || (words[0] != "rpm_resume:" && words[0] != "rpm_idle:"))
        return std::nullopt;
    const std::string_view name = trim(line.substr(0, dash));
    return TraceEvent{.kind = words[0] == "rpm_idle:" ? TraceEvent::Kind::card_settled
                                                      : TraceEvent::Kind::bridge_asked,
                      .device = std::string(words[1]),
                      .thread = *thread,
                      .thread_name = std::string(name == "<...>" ? "" : name),
                      .in_use = words[3] != "cnt-0"};
}

Result<UniqueFd> start_trace(const std::string& instance, const Strings& cards, const Strings& bridges) {
    if (mkdir(instance.c_str(), 0700) != 0 && errno != EEXIST)
        return errno == ENOENT ? fail("the kernel's tracefs is not available")
                               : fail_errno(errno, "gpurund may not trace");
    if (!path_exists(instance + "/events/rpm"))
        return fail("the kernel has no rpm tracepoints");
    const std::initializer_list<std::pair<const char*, std::string>> settings{
        {"buffer_size_kb", "8"},
        {"buffer_percent", "0"}, // Or poll() waits until the buffer is half full.
        {"options/record-tgid", "0"},
        {"events/rpm/rpm_resume/filter", device_filter(bridges)},
        {"events/rpm/rpm_idle/filter", formatted("flags == 1 && ({})", device_filter(cards))},
        {"events/rpm/rpm_resume/enable", "1"},
        {"events/rpm/rpm_idle/enable", "1"},
        {"tracing_on", "1"}};
    for (const auto& [file, value] : settings)
        if (const auto written = write_attribute(instance + "/" + file, value); !written)
            return fail(written.error());
    UniqueFd pipe(open((instance + "/trace_pipe").c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
    if (!pipe)
        return fail_errno(errno, "cannot read {}/trace_pipe", instance);
    return pipe;
}

} // namespace gpurun
