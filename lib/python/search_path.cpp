#include "python/search_path.h"

#include "base/files.h"
#include "desktop_entry/desktop_entry.h"
#include "python/source.h"

#include <algorithm>

namespace gpurun {
namespace {

constexpr size_t metadata_limit = 65536;

// "python3.11" from the name of an interpreter; a pattern if the name does not tell.
std::string version_directory(std::string_view interpreter) {
    const std::string_view name = base_name(interpreter);
    return name.starts_with("python") && name.contains('.') ? std::string(name) : "python[23]*";
}

std::string comparable_name(std::string_view distribution) {
    std::string name = lowercase(distribution);
    std::ranges::replace_if(name, [](char c) { return c == '-' || c == '.'; }, '_');
    return name + "_";
}

} // namespace

PythonSearchPath::PythonSearchPath(const Invocation& python, Options options) : view_(python.view()) {
    if (options.environment)
        for (const std::string& directory : python.path_list("PYTHONPATH"))
            roots_.push_back({directory, !directory.ends_with("-packages")});

    const Strings links = python.follow_links(python.argv[0]);
    const std::string real = links.empty() ? python.argv[0] : links.back();
    const std::string version = version_directory(real);
    const std::string environment = parent_path(parent_path(python.argv[0]));
    std::string prefix = parent_path(parent_path(real));
    if (const auto text = read_start(view_, environment + "/pyvenv.cfg", metadata_limit)) {
        add_prefix(python, environment, "python[23]*");
        const DesktopEntry settings(*text);
        if (!settings.flag("include-system-site-packages", ""))
            return;
        if (const auto home = settings.get("home", ""))
            prefix = parent_path(*home);
    } else if (environment != prefix && view_.is_directory(environment + "/conda-meta")) {
        prefix = environment;
    }
    if (const std::string home = options.environment ? python.value("PYTHONHOME") : ""; !home.empty())
        prefix = python.locate(home);
    if (options.user_site && !view_.in_sysroot() && !python.variable("PYTHONNOUSERSITE"))
        add_prefix(python, python.variable("PYTHONUSERBASE").value_or(python.value("HOME") + "/.local"),
                   version);
    if (prefix == "/usr" || prefix == "/")
        add_prefix(python, "/usr/local", version);
    add_prefix(python, prefix == "/" ? "/usr" : prefix, version);
}

void PythonSearchPath::add_prefix(const Invocation& python, const std::string& prefix,
                                  const std::string& version) {
    for (const char* libraries : {"lib", "lib64"})
        for (const std::string& directory :
             python.glob(formatted("{}/{}/{}", escape_glob(prefix), libraries, version)))
            for (const char* site : {"/site-packages", "/dist-packages"})
                add_site(directory + site);
    add_site(prefix + "/lib/python3/dist-packages");
}

void PythonSearchPath::add_site(const std::string& directory) {
    const Strings& names = listing(directory);
    if (names.empty() || std::ranges::contains(roots_, directory, &Root::directory))
        return;
    roots_.push_back({directory});
    for (const std::string& name : names) {
        const bool finder = name.starts_with("__editable__") && name.ends_with("_finder.py");
        if (!finder && (!name.ends_with(".pth") || name.ends_with("-nspkg.pth")))
            continue;
        const std::string text = read_start(view_, directory + "/" + name, metadata_limit).value_or("");
        for (const std::string& literal : finder ? scan_python(text).literals : Strings{})
            if (literal.starts_with('/'))
                roots_.push_back({parent_path(literal), true});
        for (const std::string_view line : split(finder ? "" : std::string_view(text), "\r\n"))
            if (!line.starts_with('#') && !line.starts_with("import"))
                roots_.push_back(
                    {line.starts_with('/') ? std::string(line) : formatted("{}/{}", directory, line),
                     line.starts_with('/')});
    }
}

void PythonSearchPath::add_local(const std::string& directory) {
    // Listing these is slow, and they hold no modules.
    if (!is_listed("/usr/bin /usr/sbin /usr/games /usr/local/bin", directory))
        roots_.insert(roots_.begin(), {directory, true});
}

const Strings& PythonSearchPath::listing(const std::string& directory) {
    const auto [entry, is_new] = listings_.try_emplace(directory);
    if (is_new && !view_.out_of_time())
        entry->second = view_.list(directory);
    return entry->second;
}

PythonSearchPath::Module PythonSearchPath::find_in(const Module& package, const std::string& name) {
    if (package.package_directory.empty())
        return {};
    const Strings& names = listing(package.package_directory);
    Module module{.root = package.root, .local = package.local};
    for (auto entry = std::ranges::lower_bound(names, name); entry != names.end() && entry->starts_with(name);
         ++entry) {
        const std::string_view suffix = std::string_view(*entry).substr(name.size());
        const std::string path = package.package_directory + "/" + *entry;
        if (suffix.empty() && !listing(path).empty()) {
            module.package_directory = path;
            if (std::ranges::binary_search(listing(path), "__init__.py")) {
                module.file = path + "/__init__.py";
                break;
            }
        } else if (suffix == ".py" || (suffix.starts_with('.') && suffix.ends_with(".so"))) {
            return {.file = path, .root = package.root, .local = package.local};
        }
    }
    return module.package_directory.empty() ? Module{} : module;
}

PythonSearchPath::Module PythonSearchPath::find(const std::string& name) {
    Module bare_directory; // Counts only if no real module has the name.
    for (const Root& root : roots_) {
        Module module =
            find_in({.package_directory = root.directory, .root = root.directory, .local = root.local}, name);
        if (!module.file.empty())
            return module;
        if (!bare_directory)
            bare_directory = std::move(module);
    }
    return bare_directory;
}

std::vector<PythonSearchPath::Module> PythonSearchPath::walk(std::string_view dotted_name) {
    std::vector<Module> modules;
    for (const std::string_view name : split(dotted_name, ".")) {
        Module next = modules.empty() ? find(std::string(name)) : find_in(modules.back(), std::string(name));
        if (!next)
            break;
        modules.push_back(std::move(next));
    }
    return modules;
}

std::string PythonSearchPath::entry_point(std::string_view distribution, std::string_view script) {
    const std::string wanted = comparable_name(distribution);
    for (const Root& root : roots_) {
        for (const std::string& name : listing(root.directory)) {
            if (!name.ends_with("-info") || !comparable_name(name).starts_with(wanted))
                continue;
            const std::string path = formatted("{}/{}/entry_points.txt", root.directory, name);
            const DesktopEntry points(read_start(view_, path, metadata_limit).value_or(""));
            for (const char* group : {"console_scripts", "gui_scripts"})
                if (const auto target = points.get(script, group))
                    return target->substr(0, target->find_first_of(": "));
        }
    }
    return "";
}

} // namespace gpurun
