#include "holders/processes.h"

#include "base/files.h"

#include <dirent.h>

namespace gpurun {
namespace {

template <typename Integer>
Integer first_number(std::string_view text) {
    return parse_integer<Integer>(text.substr(0, text.find_first_of(" \t"))).value_or(0);
}

} // namespace

std::optional<ProcessStatus> read_process_status(pid_t pid) {
    const std::string text = read_attribute(formatted("/proc/{}/status", pid));
    if (text.empty())
        return std::nullopt;
    return ProcessStatus{.pid = first_number<pid_t>(field_of(text, "Tgid")),
                         .parent = first_number<pid_t>(field_of(text, "PPid")),
                         .group = first_number<pid_t>(field_of(text, "NSpgid")),
                         .uid = first_number<uid_t>(field_of(text, "Uid")),
                         .name = std::string(field_of(text, "Name")),
                         .stopped = field_of(text, "State").starts_with('T')};
}

std::vector<pid_t> all_processes() {
    std::vector<pid_t> pids;
    const Handle<DIR, closedir> directory(opendir("/proc"));
    while (const dirent* entry = directory ? readdir(directory.get()) : nullptr)
        if (const auto pid = parse_integer<pid_t>(entry->d_name))
            pids.push_back(*pid);
    return pids;
}

} // namespace gpurun
