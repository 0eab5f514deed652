#include "elf/library_search.h"

#include "base/files.h"
#include "elf/library_cache.h"

#include <sys/auxv.h>

#include <algorithm>
#include <climits>

namespace gpurun {
namespace {

constexpr size_t cache_size_limit = 8 << 20;
constexpr size_t search_path_limit = 512;
constexpr std::string_view hwcaps_directory = "/glibc-hwcaps/";

// The glibc-hwcaps subdirectories that this processor can use, best first.
Strings hardware_levels([[maybe_unused]] Architecture architecture) {
    Strings levels;
#ifdef __x86_64__
    if (architecture.machine != EM_X86_64)
        return levels;
    if (__builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw"))
        levels.emplace_back("x86-64-v4");
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("fma"))
        levels.emplace_back("x86-64-v3");
    if (__builtin_cpu_supports("sse4.2") && __builtin_cpu_supports("popcnt"))
        levels.emplace_back("x86-64-v2");
#endif
    return levels;
}

std::string processor_platform() {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the auxiliary vector holds pointers as integers.
    const auto* name = reinterpret_cast<const char*>(getauxval(AT_PLATFORM));
    return name ? name : "";
}

// The length of "$NAME" or "${NAME}" if `text` starts with it, or 0.
size_t token_length(std::string_view text, std::string_view name) {
    if (text.starts_with(formatted("${{{}}}", name)))
        return name.size() + 3;
    if (!text.substr(1).starts_with(name))
        return 0;
    const auto next = static_cast<unsigned char>(text.size() > name.size() + 1 ? text[name.size() + 1] : '/');
    return std::isalnum(next) || next == '_' ? 0 : name.size() + 1;
}

// Unlike split(), this keeps empty elements, which mean the working directory.
Strings path_elements(std::string_view list) {
    Strings elements;
    for (size_t start = 0; !list.empty() && start <= list.size() && elements.size() < search_path_limit;) {
        const size_t end = std::min(list.find(':', start), list.size());
        elements.emplace_back(end == start ? "." : list.substr(start, end - start));
        start = end + 1;
    }
    return elements;
}

} // namespace

Result<ElfFile> open_elf(View& view, const std::string& path) {
    auto fd = view.open_file(path);
    if (!fd)
        return fail(fd.error());
    auto file = ElfFile::open(std::move(*fd));
    if (!file)
        return fail("cannot inspect {}: {}", path, file.error().message);
    return file;
}

LibrarySearch::LibrarySearch(View& view, const ElfFile& program, Strings library_path)
    : view_(view), architecture_(program.architecture()), interpreter_(program.interpreter()),
      library_path_(std::move(library_path)), hardware_levels_(hardware_levels(architecture_)) {}

Result<LibrarySearch::Found> LibrarySearch::find(const std::string& name, const LoadedObject& requester) {
    damage_.reset();
    std::optional<Found> found;
    if (name.contains('/')) {
        found = first_usable({expand(name, requester)});
    } else {
        for (const std::string& directory : directories_before_cache(requester))
            if (!found)
                found = first_usable(paths_in(directory, name));
        if (!found && (found = find_in_system(name, requester.linkage.no_default_libraries)))
            found->from_system = true;
    }
    if (!found)
        return fail(damage_.value_or(
            Error{formatted("cannot find {}, which {} needs", name, requester.path), ENOENT}));
    found->from_system = found->from_system || is_default_directory(parent_path(found->path));
    return std::move(*found);
}

std::optional<LibrarySearch::Found> LibrarySearch::find_in_system(const std::string& name, bool no_defaults) {
    Strings cached = paths_in_cache(name);
    if (no_defaults)
        std::erase_if(cached,
                      [&](const std::string& path) { return is_default_directory(parent_path(path)); });
    auto found = first_usable(cached);
    if (found || no_defaults)
        return found;
    for (const std::string& directory : default_directories())
        if (!found)
            found = first_usable(paths_in(directory, name));
    return found;
}

// RPATH is inherited from every requester up to the program; RUNPATH is not, and switches RPATH off.
Strings LibrarySearch::directories_before_cache(const LoadedObject& requester) {
    Strings directories;
    const auto append = [&](const Strings& more) {
        directories.insert(directories.end(), more.begin(), more.end());
    };
    const LoadedObject* program = &requester;
    for (const LoadedObject* object = &requester; object; object = object->requester) {
        program = object;
        if (!requester.linkage.runpath && object->linkage.rpath && directories.size() < search_path_limit)
            append(own_directories(*object));
    }
    for (const std::string& directory : library_path_)
        directories.push_back(expand(directory.empty() ? "." : directory, *program));
    if (requester.linkage.runpath)
        append(own_directories(requester));
    return directories;
}

Strings LibrarySearch::own_directories(const LoadedObject& object) {
    Strings directories = path_elements(object.linkage.runpath.value_or(object.linkage.rpath.value_or("")));
    for (std::string& directory : directories)
        directory = expand(directory, object);
    return directories;
}

std::string LibrarySearch::expand(std::string_view path, const LoadedObject& object) {
    std::string expanded;
    while (!path.empty() && expanded.size() < PATH_MAX) {
        size_t length = 0;
        if (path.front() != '$') {
            length = std::min(path.find('$'), path.size());
            expanded += path.substr(0, length);
        } else if ((length = token_length(path, "ORIGIN")) != 0) {
            expanded += parent_path(object.path);
        } else if ((length = token_length(path, "LIB")) != 0) {
            expanded += default_directories().front().substr(1);
        } else if ((length = token_length(path, "PLATFORM")) != 0) {
            expanded += processor_platform();
        } else {
            length = 1;
            expanded += '$';
        }
        path.remove_prefix(length);
    }
    return view_.absolute(expanded + std::string(path));
}

// They are compiled into ld.so, and follow from where it is installed: /lib/x86_64-linux-gnu, /lib64, /lib32.
const Strings& LibrarySearch::default_directories() {
    if (!default_directories_.empty())
        return default_directories_;
    std::string anchor = interpreter_.empty() ? "" : view_.real_path(interpreter_);
    if (anchor.empty())
        if (const auto libc = first_usable(paths_in_cache("libc.so.6")))
            anchor = libc->path;
    if (anchor.starts_with("/usr/"))
        anchor.erase(0, std::string_view("/usr").size());
    if (const std::string home = parent_path(anchor); home.starts_with('/') && home != "/lib")
        default_directories_ = {home, "/usr" + home};
    default_directories_.insert(default_directories_.end(), {"/lib", "/usr/lib"});
    return default_directories_;
}

bool LibrarySearch::is_default_directory(const std::string& directory) {
    const Strings& defaults = default_directories();
    const std::string plain = directory.contains("/.") ? view_.real_path(directory) : directory;
    return std::ranges::contains(defaults, plain);
}

Strings LibrarySearch::paths_in(const std::string& directory, const std::string& name) {
    const auto [known, is_new] = subdirectories_.try_emplace(directory);
    Strings& places = known->second;
    if (is_new && !view_.out_of_time() && view_.is_directory(directory)) {
        const std::string hwcaps = directory + std::string(hwcaps_directory);
        if (!hardware_levels_.empty() && view_.is_directory(hwcaps))
            for (const std::string& level : hardware_levels_)
                places.push_back(hwcaps + level);
        places.push_back(directory);
    }
    Strings paths;
    for (const std::string& place : places)
        paths.push_back(formatted("{}{}{}", place, place.ends_with('/') ? "" : "/", name));
    return paths;
}

Strings LibrarySearch::paths_in_cache(const std::string& name) {
    if (!cache_)
        cache_ = view_.read("/etc/ld.so.cache", cache_size_limit).value_or("");
    const Strings cached = cached_library_paths(*cache_, name);
    Strings paths;
    for (const std::string& level : hardware_levels_)
        std::ranges::copy_if(cached, std::back_inserter(paths), [&](const std::string& path) {
            return path.contains(formatted("{}{}/", hwcaps_directory, level));
        });
    std::ranges::copy_if(cached, std::back_inserter(paths),
                         [](const std::string& path) { return !path.contains(hwcaps_directory); });
    return paths;
}

std::optional<LibrarySearch::Found> LibrarySearch::first_usable(const Strings& paths) {
    for (const std::string& path : paths) {
        if (view_.out_of_time())
            break;
        auto file = open_elf(view_, path);
        if (file && file->architecture() == architecture_)
            return Found{path, std::move(*file)};
        if (!file && !damage_ && file.error().code != ENOENT && file.error().code != ENOTDIR)
            damage_ = file.error();
    }
    return std::nullopt;
}

} // namespace gpurun
