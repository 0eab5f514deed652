#include "client/ctl/overview/programs.h"

#include "base/environment.h"
#include "base/files.h"
#include "holders/processes.h"

#include <map>

namespace gpurun {
namespace {

using Programs = std::map<pid_t, LaunchedProgram>;

// An orphan has lost its parent, but is still in its launcher's process group.
LaunchedProgram* nearest_launched(pid_t pid, Programs& programs) {
    for (auto process = read_process_status(pid); process; process = read_process_status(process->parent))
        for (const pid_t candidate : {process->pid, process->group})
            if (const auto program = programs.find(candidate); program != programs.end())
                return &program->second;
    return nullptr;
}

std::set<std::string> gpus_given_to(pid_t pid) {
    const std::string variables = read_file(formatted("/proc/{}/environ", pid)).value_or("");
    const auto entries = split(variables, std::string_view("\0", 1));
    const std::string given = Environment(Strings(entries.begin(), entries.end())).value("GPURUN_GPU");
    std::set<std::string> addresses;
    for (const std::string_view address : split(given, ","))
        addresses.emplace(address);
    return addresses;
}

} // namespace

std::vector<LaunchedProgram> launched_programs(const Json& leases, std::span<const Holder> holders) {
    Programs programs;
    for (const Json& lease : leases)
        programs[lease.at("pid")] = {.pid = lease.at("pid"),
                                     .uid = lease.at("uid"),
                                     .name = lease.at("program"),
                                     .given = {lease.at("gpu").get<std::string>()}};
    for (const Holder& holder : holders) {
        if (!holder.uses_gpu())
            continue;
        const auto given = gpus_given_to(holder.pid);
        LaunchedProgram* program = nearest_launched(holder.pid, programs);
        if (!given.empty() && (program == nullptr || (program->given != given && program->pid != holder.pid)))
            program = &(programs[holder.pid] = {holder.pid, holder.uid, holder.name, given});
        if (program != nullptr)
            program->used.insert(holder.gpu);
    }
    std::vector<LaunchedProgram> list;
    list.reserve(programs.size());
    for (auto& [pid, program] : programs)
        list.push_back(std::move(program));
    return list;
}

} // namespace gpurun
