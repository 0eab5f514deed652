#include "invocation/invocation.h"

#include "base/files.h"

#include <fnmatch.h>
#include <linux/magic.h>
#include <sys/vfs.h>

#include <algorithm>

namespace gpurun {
namespace {

bool is_within(std::string_view path, std::string_view directory) {
    return path.starts_with(directory) && (path.size() == directory.size() || path[directory.size()] == '/');
}

// Keeps "..", whose meaning depends on the links before it.
std::string without_dots(std::string_view path) {
    std::string plain;
    for (const std::string_view piece : split(path, "/"))
        if (piece != ".")
            plain.append("/").append(piece);
    return plain.empty() ? "/" : plain;
}

} // namespace

Invocation Invocation::with(Strings other_argv) const {
    Invocation other = *this;
    other.argv = std::move(other_argv);
    return other;
}

Invocation Invocation::from_argument(size_t index) const {
    const auto rest = std::span(argv).subspan(std::min(index, argv.size()));
    return with({rest.begin(), rest.end()});
}

std::optional<std::string> Invocation::variable(const std::string& name) const {
    if (const auto changed = changes_.find(name); changed != changes_.end())
        return changed->second;
    return inherits_ ? view_->variable(name) : std::nullopt;
}

void Invocation::prepend(const std::string& name, const std::string& directory) {
    const std::string rest = value(name);
    set(name, rest.empty() ? directory : directory + ":" + rest);
}

void Invocation::clear_environment() {
    changes_.clear();
    inherits_ = false;
}

Strings Invocation::path_list(const std::string& name) const {
    constexpr size_t most_entries = 256;
    Strings paths;
    const std::string list = value(name);
    for (const std::string_view entry : split(list, ":"))
        if (is_known(entry) && paths.size() < most_entries)
            add_once(paths, locate(std::string(entry)));
    return paths;
}

void Invocation::enter(const std::string& path) {
    directory_ = path.starts_with(unknown_mark) ? path : tidy_path(locate(path));
}

void Invocation::mount(std::string inside, std::string outside) {
    mounts_[std::move(inside)] = std::move(outside);
}

std::string Invocation::locate(const std::string& path) const {
    if (!path.starts_with('/'))
        return without_dots(directory() + "/" + path);
    for (const auto& [inside, outside] : mounts_)
        if (is_within(path, inside))
            return without_dots(outside + path.substr(inside.size()));
    return without_dots(path);
}

std::string Invocation::as_seen_inside(const std::string& path) const {
    for (const auto& [inside, outside] : mounts_)
        if (is_within(path, outside))
            return inside + path.substr(outside.size());
    return path;
}

std::string Invocation::find_program(const std::string& name) const {
    if (name.empty() || !is_known(name))
        return "";
    if (name.contains('/')) {
        std::string path = locate(name);
        return view_->status(path) || !view_->link_target(path).empty() ? path : "";
    }
    std::string search = variable("PATH").value_or("/bin:/usr/bin");
    if (view_->in_sysroot()) // The caller's PATH describes another system.
        search += ":/usr/local/bin:/usr/bin:/bin:/usr/games";
    std::string refused;
    for (size_t start = 0; start <= search.size() && !view_->out_of_time();) {
        const std::string entry = search.substr(start, search.find(':', start) - start);
        start += entry.size() + 1;
        std::string path = locate(entry.empty() ? name : entry + "/" + name);
        const auto status = is_known(path) ? view_->status(path) : std::nullopt;
        if (!status || !S_ISREG(status->st_mode))
            continue;
        if ((status->st_mode & 0111) != 0)
            return path;
        if (refused.empty())
            refused = std::move(path);
    }
    return refused;
}

Strings Invocation::follow_links(const std::string& path) const {
    constexpr size_t most_links = 40;
    Strings chain{path};
    while (chain.size() <= most_links) {
        const std::string target = view_->link_target(chain.back());
        if (target.empty()) {
            std::string real = view_->real_path(chain.back());
            if (real.empty())
                break;
            if (chain.size() > 1 || path.contains("/../"))
                chain.pop_back();
            add_once(chain, std::move(real));
            return chain;
        }
        chain.push_back(locate(target.starts_with('/') ? target : parent_path(chain.back()) + "/" + target));
    }
    return {};
}

Strings Invocation::glob(const std::string& pattern) const {
    constexpr size_t most_matches = 512;
    const std::string whole = locate(pattern);
    if (is_kernel_path(whole) || !is_known(whole))
        return {};
    Strings matches{""};
    for (const std::string_view piece : split(whole, "/")) {
        const std::string component(piece);
        const bool literal = piece.find_first_of("*?[\\") == std::string_view::npos;
        Strings longer;
        for (const std::string& parent : matches) {
            if (view_->out_of_time())
                return {};
            for (const std::string& name : literal ? Strings{component} : view_->list(parent + "/"))
                if (longer.size() < most_matches && (literal || matches_glob(component, name, FNM_PERIOD)))
                    longer.push_back(parent + "/" + name);
        }
        matches = std::move(longer);
    }
    if (base_name(whole).find_first_of("*?[") == std::string_view::npos)
        std::erase_if(matches, [&](const std::string& path) { return !view_->status(path); });
    return matches;
}

std::string tidy_path(std::string_view path) {
    std::string tidy;
    for (const std::string_view piece : split(path, "/")) {
        if (piece == "..")
            tidy.resize(tidy.empty() ? 0 : tidy.rfind('/'));
        else if (piece != ".")
            tidy.append("/").append(piece);
    }
    return tidy.empty() ? "/" : tidy;
}

std::string escape_glob(std::string_view path) {
    std::string pattern;
    for (const char c : path)
        pattern.append(size_t(std::string_view("*?[\\").contains(c)), '\\').push_back(c);
    return pattern;
}

bool is_executable_file(View& view, const std::string& path) {
    const auto status = view.status(path);
    return status && S_ISREG(status->st_mode) && (status->st_mode & 0111) != 0;
}

bool is_kernel_path(std::string_view path) {
    return is_within(path, "/proc") || is_within(path, "/sys") ||
           (is_within(path, "/dev") && !is_within(path, "/dev/shm"));
}

Result<std::string> read_start(View& view, const std::string& path, size_t limit) {
    const auto fd = view.open_file(path);
    if (!fd)
        return fail(fd.error());
    struct stat status{};
    struct statfs filesystem{};
    if (fstat(fd->get(), &status) != 0 || fstatfs(fd->get(), &filesystem) != 0)
        return fail_errno(errno, "cannot read {}", path);
    if (filesystem.f_type == SYSFS_MAGIC || filesystem.f_type == PROC_SUPER_MAGIC)
        return fail("cannot read {}: it is a file of the kernel", path);
    std::string content(std::min<size_t>(status.st_size, limit), '\0');
    const ssize_t length = TEMP_FAILURE_RETRY(read(fd->get(), content.data(), content.size()));
    if (length < 0)
        return fail_errno(errno, "cannot read {}", path);
    content.resize(length);
    return content;
}

bool is_listed(std::string_view words, std::string_view word) {
    while (!words.empty()) {
        const std::string_view listed = words.substr(0, words.find(' '));
        if (listed.ends_with('*') ? word.starts_with(listed.substr(0, listed.size() - 1)) : word == listed)
            return true;
        words.remove_prefix(std::min(listed.size() + 1, words.size()));
    }
    return false;
}

void add_once(Strings& list, std::string item) {
    if (!std::ranges::contains(list, item))
        list.push_back(std::move(item));
}

} // namespace gpurun
