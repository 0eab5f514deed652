#include "base/files.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdio>
#include <cstdlib>

namespace gpurun {

std::string_view base_name(std::string_view path) {
    return path.substr(path.rfind('/') + 1);
}

std::string parent_path(std::string_view path) {
    const size_t slash = path.rfind('/');
    if (slash == std::string_view::npos)
        return ".";
    return std::string(path.substr(0, std::max<size_t>(slash, 1)));
}

bool path_exists(const std::string& path) {
    return access(path.c_str(), F_OK) == 0;
}

std::string real_path(const std::string& path) {
    const Handle<char, free> resolved(realpath(path.c_str(), nullptr));
    return resolved ? resolved.get() : "";
}

std::string link_target(const std::string& path) {
    std::array<char, PATH_MAX> target;
    const ssize_t length = readlink(path.c_str(), target.data(), target.size());
    return {target.data(), static_cast<size_t>(std::max<ssize_t>(length, 0))};
}

Strings list_directory(const std::string& path) {
    Strings names;
    const Handle<DIR, closedir> directory(opendir(path.c_str()));
    if (!directory)
        return names;
    while (const dirent* entry = readdir(directory.get()))
        if (const std::string_view name = entry->d_name; name != "." && name != "..")
            names.emplace_back(name);
    std::ranges::sort(names);
    return names;
}

Result<> make_directories(const std::string& path, mode_t mode) {
    if (mkdir(path.c_str(), mode) == 0 || errno == EEXIST)
        return {};
    if (errno == ENOENT && parent_path(path) != path) {
        if (auto parent = make_directories(parent_path(path), mode); !parent)
            return parent;
        if (mkdir(path.c_str(), mode) == 0 || errno == EEXIST)
            return {};
    }
    return fail_errno(errno, "cannot create {}", path);
}

Result<UniqueFd> open_regular_file(const std::string& path) {
    struct stat status{};
    if (stat(path.c_str(), &status) != 0)
        return fail_errno(errno, "cannot read {}", path);
    if (!S_ISREG(status.st_mode))
        return fail(Error{formatted("cannot read {}: not a regular file", path), EINVAL});
    UniqueFd fd(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
    if (!fd)
        return fail_errno(errno, "cannot read {}", path);
    return fd;
}

Result<std::string> read_all(int fd, size_t limit) {
    std::string content;
    std::array<char, 16384> block;
    while (true) {
        const ssize_t length = TEMP_FAILURE_RETRY(read(fd, block.data(), block.size()));
        if (length < 0)
            return fail(Error{std::strerror(errno), errno});
        if (length == 0)
            return content;
        content.append(block.data(), length);
        if (content.size() > limit)
            return fail(Error{formatted("larger than the limit of {} bytes", limit), EFBIG});
    }
}

Result<std::string> read_file(const std::string& path, size_t limit) {
    const auto fd = open_regular_file(path);
    if (!fd)
        return fail(fd.error());
    auto content = read_all(fd->get(), limit);
    if (!content)
        content.error().message = formatted("cannot read {}: {}", path, content.error().message);
    return content;
}

Result<> write_all(int fd, std::string_view data) {
    while (!data.empty()) {
        const ssize_t written = TEMP_FAILURE_RETRY(write(fd, data.data(), data.size()));
        if (written < 0)
            return fail_errno(errno, "cannot write");
        data.remove_prefix(written);
    }
    return {};
}

Result<> replace_file(const std::string& path, std::string_view content, mode_t mode, Durability durability) {
    std::string temporary = parent_path(path) + "/.gpurun-XXXXXX";
    const UniqueFd fd(mkostemp(temporary.data(), O_CLOEXEC));
    if (!fd)
        return fail_errno(errno, "cannot write {}", path);
    if (fchmod(fd.get(), mode) == 0 && write_all(fd.get(), content) &&
        (durability == Durability::disposable || fsync(fd.get()) == 0) &&
        rename(temporary.c_str(), path.c_str()) == 0)
        return {};
    const int cause = errno;
    unlink(temporary.c_str());
    return fail_errno(cause, "cannot write {}", path);
}

std::string read_attribute(const std::string& path) {
    const UniqueFd fd(open(path.c_str(), O_RDONLY | O_CLOEXEC));
    if (!fd)
        return {};
    std::array<char, 4096> page;
    const ssize_t length = read(fd.get(), page.data(), page.size());
    return std::string(trim({page.data(), static_cast<size_t>(std::max<ssize_t>(length, 0))}));
}

Result<> write_attribute(const std::string& path, std::string_view value) {
    const UniqueFd fd(open(path.c_str(), O_WRONLY | O_CLOEXEC | O_TRUNC));
    if (!fd || !write_all(fd.get(), value))
        return fail_errno(errno, "cannot write \"{}\" to {}", trim(value), path);
    return {};
}

} // namespace gpurun
