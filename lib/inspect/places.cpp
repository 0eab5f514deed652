#include "inspect/places.h"

#include "base/files.h"

#include <algorithm>

namespace gpurun {
namespace {

constexpr size_t plugin_limit = 48;
constexpr size_t plugin_directory_limit = 24;
constexpr size_t directory_entry_limit = 1024;
constexpr int plugin_depth = 2;

std::string first_word(std::string_view path) {
    const std::string name = lowercase(base_name(path));
    return name.substr(0, name.find_first_not_of("abcdefghijklmnopqrstuvwxyz"));
}

bool holds_many_programs(std::string_view directory) {
    constexpr std::string_view shared[] = {"/",         "/bin",       "/sbin",         "/usr/bin",
                                           "/usr/sbin", "/usr/games", "/usr/local/bin"};
    return std::ranges::find(shared, directory) != std::end(shared);
}

// True of /usr/lib, /opt/tool/lib64 is not shared, nor is /usr/lib/tool.
bool holds_many_libraries(const std::string& directory) {
    const std::string_view name = base_name(directory);
    const std::string parent = parent_path(directory);
    if (contains(name, "-linux-") || name == "games")
        return holds_many_libraries(parent);
    return parent == "/" || parent == "/usr" || parent == "/usr/local" ||
           is_general_library(std::string(name) + ".");
}

bool suggests_renderer(const std::string& path) {
    const std::string name = lowercase(base_name(path));
    return std::ranges::any_of(std::array{"gl", "3d", "vulkan", "vk", "render", "ref_", "video", "gfx",
                                          "graph", "view", "gui", "cuda", "gpu"},
                               [&](const char* part) { return contains(name, part); });
}

Strings conventional_directories(Closure& closure) {
    const std::string& program = closure.program()->path;
    const std::string home = parent_path(program);
    const std::string prefix = parent_path(home);
    Strings directories;
    if (!holds_many_programs(home))
        directories = {home + "/plugins", home + "/modules"};
    const std::string name(base_name(program));
    for (const std::string& libraries :
         {closure.search().default_directories().front(), std::string("/lib"), std::string("/lib/games")})
        for (const std::string& own : std::set{name, first_word(name)})
            if (!own.empty())
                directories.push_back(fmt::format("{}{}/{}", prefix, libraries, own));
    return directories;
}

} // namespace

bool is_named_after(std::string_view library, std::string_view program) {
    const std::string word = first_word(program);
    return word.size() >= 3 && contains(lowercase(base_name(library)), word);
}

Strings find_plugins(View& view, Closure& closure, Strings directories) {
    std::deque<std::pair<std::string, int>> pending;
    std::ranges::copy(conventional_directories(closure), std::back_inserter(directories));
    for (const std::string& directory : directories)
        pending.emplace_back(directory, 0);

    std::set<std::string> listed;
    Strings plugins;
    for (; !pending.empty() && listed.size() < plugin_directory_limit && !view.out_of_time();
         pending.pop_front()) {
        const auto& [given, depth] = pending.front();
        const std::string directory = view.is_directory(given) ? view.real_path(given) : "";
        if (directory.empty() || holds_many_programs(directory) || holds_many_libraries(directory) ||
            !listed.insert(directory).second)
            continue;
        Strings entries = view.list(directory);
        entries.resize(std::min(entries.size(), directory_entry_limit));
        for (const std::string& entry : entries) {
            const std::string path = fmt::format("{}/{}", directory, entry);
            if ((entry.ends_with(".so") || contains(entry, ".so.")) && !is_general_library(entry))
                plugins.push_back(path);
            else if (depth < plugin_depth && !contains(entry, "."))
                pending.emplace_back(path, depth + 1);
        }
    }
    std::stable_partition(plugins.begin(), plugins.end(), suggests_renderer);
    plugins.resize(std::min(plugins.size(), plugin_limit));
    return plugins;
}

void read_layout(View& view, const std::string& program, Matcher& matcher) {
    const std::string home = parent_path(program);
    if (!program.starts_with('/') || holds_many_programs(home))
        return;
    const std::string_view name = base_name(program);
    const std::string_view stem = name.substr(0, name.rfind('.'));
    for (const std::string_view pattern : matcher.patterns(Source::files)) {
        const std::string relative = fmt::format(fmt::runtime(pattern), fmt::arg("name", stem));
        if (view.status(fmt::format("{}/{}", home, relative)))
            matcher.offer(Source::files, pattern, relative);
    }
}

} // namespace gpurun
