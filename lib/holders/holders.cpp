#include "holders/holders.h"

#include "base/files.h"
#include "holders/nodes.h"
#include "holders/processes.h"

#include <dirent.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

namespace gpurun {
namespace {

struct OpenNode {
    const GpuNode* node;
    std::string descriptor;
};

// Decided from the link alone, because a stat can hang on a network file system.
bool may_be_gpu_node(std::string_view target) {
    constexpr std::array prefixes{"/dev/dri/", "/dev/nvidia", "/dev/snd/", "/dev/kfd"};
    return target.starts_with('/') &&
           std::ranges::any_of(prefixes, [&](const char* prefix) { return target.contains(prefix); });
}

// Nothing when the process may not be looked into. This runs for every descriptor on the machine.
std::optional<std::vector<OpenNode>> open_nodes(pid_t pid, std::span<const GpuNode> nodes) {
    std::vector<OpenNode> found;
    const Handle<DIR, closedir> directory(opendir(formatted("/proc/{}/fd", pid).c_str()));
    if (!directory)
        return errno == EACCES || errno == EPERM ? std::nullopt : std::optional(found);
    const int descriptors = dirfd(directory.get());
    std::array<char, 512> target;
    while (const dirent* entry = readdir(directory.get())) {
        if (entry->d_name[0] == '.')
            continue;
        const ssize_t length = readlinkat(descriptors, entry->d_name, target.data(), target.size());
        if (length < 0 && errno == EACCES)
            return std::nullopt;
        struct stat file{};
        if (length <= 0 || !may_be_gpu_node({target.data(), static_cast<size_t>(length)}) ||
            fstatat(descriptors, entry->d_name, &file, 0) != 0)
            continue;
        for (const GpuNode& node : nodes)
            if (node.is(file))
                found.push_back({&node, entry->d_name});
    }
    return found;
}

// Reading xe's fdinfo resumes the card and restarts its idle timer, so only known drivers' is read.
bool fdinfo_is_harmless(const Gpu& gpu) {
    return gpu.driver == "amdgpu" || gpu.driver == "i915";
}

std::optional<uint64_t> engine_time(pid_t pid, const Strings& descriptors) {
    std::set<std::string> clients; // Duplicated descriptors repeat one client's figures.
    uint64_t total = 0;
    for (const std::string& descriptor : descriptors) {
        const std::string info = read_attribute(formatted("/proc/{}/fdinfo/{}", pid, descriptor));
        const std::string_view client = field_of(info, "drm-client-id");
        if (client.empty() || !clients.emplace(client).second)
            continue;
        for (const std::string_view line : split(info, "\n"))
            if (const auto words = split(line, " \t");
                line.starts_with("drm-engine-") && words.size() == 3 && words[2] == "ns")
                total += parse_integer<uint64_t>(words[1]).value_or(0);
    }
    return clients.empty() ? std::nullopt : std::optional(total);
}

Holder make_holder(const ProcessStatus& process, const Gpu& gpu, std::span<const OpenNode> open) {
    Holder holder{.pid = process.pid,
                  .uid = process.uid,
                  .name = process.name.empty() ? "?" : process.name,
                  .gpu = gpu.address};
    std::set<std::string> paths;
    for (const auto& [node, descriptor] : open) {
        if (node->gpu != &gpu)
            continue;
        paths.insert(node->path);
        holder.direct |= node->direct;
        if (node->path.starts_with("/dev/dri/"))
            holder.drm_descriptors.push_back(descriptor);
    }
    holder.nodes.assign(paths.begin(), paths.end());
    if (fdinfo_is_harmless(gpu))
        holder.engine_ns = engine_time(process.pid, holder.drm_descriptors);
    return holder;
}

// A shared node such as /dev/nvidiactl says nothing about the other cards once a process has opened one.
bool has_chosen_another(const Gpu& gpu, std::span<const OpenNode> open) {
    return std::ranges::any_of(open, [&](const OpenNode& other) {
        return other.node->direct && other.node->gpu->driver == gpu.driver &&
               !other.node->path.starts_with("/dev/snd/");
    });
}

} // namespace

HolderScan find_holders(std::span<const Gpu> gpus) {
    return find_holders(gpus, all_processes());
}

HolderScan find_holders(std::span<const Gpu> gpus, std::span<const pid_t> processes) {
    HolderScan scan;
    const std::vector<GpuNode> nodes = nodes_of(gpus);
    if (nodes.empty())
        return scan;
    for (const pid_t pid : processes) {
        const auto open = open_nodes(pid, nodes);
        scan.complete &= open.has_value();
        const auto process = open && !open->empty() ? read_process_status(pid) : std::nullopt;
        if (!process)
            continue;
        for (const Gpu& gpu : gpus)
            if (Holder holder = make_holder(*process, gpu, *open);
                holder.direct || (!holder.nodes.empty() && !has_chosen_another(gpu, *open)))
                scan.holders.push_back(std::move(holder));
    }
    return scan;
}

void mark_busy(std::span<Holder> holders, std::span<const Holder> other_scan) {
    std::map<std::pair<pid_t, std::string_view>, uint64_t> times;
    for (const Holder& other : other_scan)
        if (other.engine_ns)
            times[{other.pid, other.gpu}] = *other.engine_ns;
    for (Holder& holder : holders)
        if (const auto other = times.find({holder.pid, holder.gpu}); other != times.end() && holder.engine_ns)
            holder.busy = other->second != holder.engine_ns;
}

} // namespace gpurun
