#include "jobs/lineage.h"

#include "base/files.h"
#include "holders/processes.h"

namespace gpurun {
namespace {

// From the link's text: following it could hang on a dead network mount.
uint64_t pipe_on(pid_t pid, int fd) {
    const std::string target = link_target(formatted("/proc/{}/fd/{}", pid, fd));
    const auto parts = split(target, "[]");
    return parts.size() == 2 && parts[0] == "pipe:" ? parse_integer<uint64_t>(parts[1]).value_or(0) : 0;
}

} // namespace

std::vector<pid_t> lineage_of(pid_t pid) {
    constexpr size_t deepest = 256; // Reused process ids could otherwise lead in a circle.
    std::vector<pid_t> lineage;
    while (pid > 0 && lineage.size() < deepest) {
        const auto status = read_process_status(pid);
        if (!status)
            break;
        lineage.push_back(std::exchange(pid, status->parent));
    }
    return lineage;
}

bool is_launcher(pid_t pid) {
    const auto status = read_process_status(pid);
    return status && status->name == "gpurun";
}

pid_t nearest_ancestor_without(std::string_view variable) {
    const std::string entry = '\0' + std::string(variable) + '=';
    for (const pid_t pid : lineage_of(getppid()))
        if (!('\0' + read_file(formatted("/proc/{}/environ", pid)).value_or("")).contains(entry))
            return pid;
    return 0;
}

bool is_keeper_left_behind(pid_t pid) {
    const auto status = read_process_status(pid);
    return status && status->name == keeper_name && !is_launcher(status->parent);
}

PipeEnds pipe_ends_of(pid_t pid) {
    return {pipe_on(pid, STDIN_FILENO), pipe_on(pid, STDOUT_FILENO)};
}

} // namespace gpurun
