#include "inspect/places.h"

#include "base/files.h"

#include <algorithm>

namespace gpurun {
namespace {

// Every directory that a search tries is one more that a cached decision must check.
constexpr size_t probe_limit = 48;
constexpr size_t directory_entry_limit = 1024;
constexpr size_t plugin_limit = 48;
constexpr int plugin_depth = 2;
constexpr int asset_depth = 4;

bool name_has_any(std::string_view path, std::initializer_list<std::string_view> parts) {
    return std::ranges::any_of(
        parts, [name = lowercase(base_name(path))](std::string_view part) { return name.contains(part); });
}

std::string first_word(std::string_view path) {
    const std::string name = lowercase(base_name(path));
    return name.substr(0, name.find_first_not_of("abcdefghijklmnopqrstuvwxyz"));
}

bool holds_many_programs(std::string_view directory) {
    constexpr std::string_view shared[] = {"/",         "/bin",       "/sbin",          "/usr/bin",
                                           "/usr/sbin", "/usr/games", "/usr/local/bin", "/usr/local/games"};
    return std::ranges::contains(shared, directory);
}

// True of /usr/lib, /usr/share/games and /home/user, but not of /usr/lib/tool or /opt/tool/lib64.
bool is_shared_directory(const std::string& directory) {
    const std::string_view name = base_name(directory);
    const std::string parent = parent_path(directory);
    if (name.contains("-linux-") || name == "games")
        return is_shared_directory(parent);
    return parent == "/" || parent == "/usr" || parent == "/usr/local" || parent == "/home" ||
           is_general_library(std::string(name) + ".");
}

bool suggests_renderer(const std::string& path) {
    return name_has_any(path, {"gl", "3d", "vulkan", "vk", "render", "ref_", "video", "gfx", "graph", "view",
                               "gui", "cuda", "gpu"});
}

bool suggests_assets(std::string_view path) {
    return name_has_any(path, {"model", "mesh", "shader", "glsl", "object", "data", "asset", "resource"});
}

bool is_beside_the_point(std::string_view path) {
    return name_has_any(path, {"locale", "translation", "lang", "i18n", "sound", "music", "font", "icon",
                               "pixmap", "theme", "doc", "help", "example", "sample", "readme", "license"});
}

// Breadth first. A name without a dot is taken for a directory, which saves asking about every file.
Strings files_below(View& view, const Strings& roots, int depth_limit) {
    std::deque<std::pair<std::string, int>> pending;
    for (const std::string& root : roots)
        if (view.is_directory(root))
            pending.emplace_back(view.real_path(root), 0);

    std::set<std::string> probed;
    Strings files;
    while (!pending.empty() && probed.size() < probe_limit && !view.out_of_time()) {
        const auto [directory, depth] = std::move(pending.front());
        pending.pop_front();
        if (directory.empty() || is_shared_directory(directory) || !probed.insert(directory).second)
            continue;
        Strings entries = view.list(directory);
        entries.resize(std::min(entries.size(), directory_entry_limit));
        for (const std::string& entry : entries) {
            std::string path = formatted("{}/{}", directory, entry);
            if (entry.contains('.'))
                files.push_back(std::move(path));
            else if (depth < depth_limit && !is_beside_the_point(entry))
                pending.emplace(suggests_assets(entry) ? pending.begin() : pending.end(), path, depth + 1);
        }
    }
    return files;
}

// PREFIX/PARENT/NAME for each of `parents`, if the program is PREFIX/bin/NAME.
Strings named_directories(const std::string& program, const Strings& parents) {
    const std::string prefix = parent_path(parent_path(program));
    const std::string name(base_name(program));
    Strings directories;
    for (const std::string& parent : parents)
        for (const std::string& own : std::set{name, first_word(name)})
            if (!own.empty())
                directories.push_back(formatted("{}{}/{}", prefix, parent, own));
    return directories;
}

bool is_data_directory(std::string_view path) {
    return path.contains("/share/");
}

} // namespace

bool is_named_after(std::string_view library, std::string_view program) {
    const std::string word = first_word(program);
    return word.size() >= 3 && lowercase(base_name(library)).contains(word);
}

bool is_renderer(std::string_view library) {
    return name_has_any(library, {"renderer", "rendersystem"}) || base_name(library).starts_with("ref_");
}

Strings find_plugins(View& view, Closure& closure, Strings directories) {
    const std::string& program = closure.program()->path;
    std::erase_if(directories, is_data_directory);
    if (const std::string home = parent_path(program); !holds_many_programs(home))
        directories.insert(directories.end(), {home + "/plugins", home + "/modules"});
    const Strings parents{closure.search().default_directories().front(), "/lib", "/lib/games"};
    std::ranges::move(named_directories(program, parents), std::back_inserter(directories));

    Strings plugins = files_below(view, directories, plugin_depth);

    // The run path may be a prefix's lib, such as conda's, and the program's directory a user's Downloads.
    for (std::string& path :
         files_below(view, closure.search().own_directories(*closure.program()), plugin_depth))
        if (!base_name(path).starts_with("lib") || is_named_after(path, program) || is_renderer(path))
            plugins.push_back(std::move(path));
    if (const std::string home = parent_path(program); !holds_many_programs(home))
        std::ranges::copy_if(files_below(view, {home}, 0), std::back_inserter(plugins), is_renderer);

    std::erase_if(plugins, [](std::string_view path) {
        const std::string_view name = base_name(path);
        return !(name.ends_with(".so") || name.contains(".so.")) || is_general_library(name);
    });
    std::stable_partition(plugins.begin(), plugins.end(), suggests_renderer);
    plugins.resize(std::min(plugins.size(), plugin_limit));
    return plugins;
}

Strings find_assets(View& view, const std::string& program, const Strings& directories) {
    Strings roots = named_directories(program, {"/share", "/share/games"});
    std::ranges::copy_if(directories, std::back_inserter(roots), [&](const std::string& directory) {
        return directory.starts_with("/usr/share/games/") ||
               (is_data_directory(directory) && lowercase(directory).contains(first_word(program)));
    });
    // A program's own directory may be a user's Downloads, so only what is named as data counts there.
    if (const std::string home = parent_path(program); !holds_many_programs(home))
        for (const char* name : {"data", "Data", "assets", "Assets", "res", "resources", "models", "shaders"})
            roots.push_back(formatted("{}/{}", base_name(home) == "bin" ? parent_path(home) : home, name));
    return files_below(view, roots, asset_depth);
}

void read_layout(const std::string& program, const std::function<bool(const std::string&)>& exists,
                 Matcher& matcher) {
    const std::string home = parent_path(program);
    if (!program.starts_with('/') || holds_many_programs(home))
        return;
    const std::string_view name = base_name(program);
    const std::string_view stem = name.substr(0, name.rfind('.'));
    for (const std::string_view pattern : matcher.patterns(Source::files)) {
        const std::string relative = formatted_with(pattern, std::make_format_args(stem));
        if (exists(formatted("{}/{}", home, relative)))
            matcher.offer(Source::files, pattern, relative);
    }
}

} // namespace gpurun
