#include "supervisor/descendants.h"

#include "holders/processes.h"

#include <unistd.h>

#include <csignal>
#include <map>

namespace gpurun {

void signal_descendants(int signal_number) {
    std::multimap<pid_t, pid_t> children;
    for (const pid_t pid : all_processes())
        if (const auto status = read_process_status(pid))
            children.emplace(status->parent, pid);

    std::vector<pid_t> parents{getpid()};
    while (!parents.empty()) {
        const pid_t parent = parents.back();
        parents.pop_back();
        while (const auto child = children.extract(parent)) {
            kill(child.mapped(), signal_number);
            kill(child.mapped(), SIGCONT); // A stopped process would not act on it.
            parents.push_back(child.mapped());
        }
    }
}

} // namespace gpurun
