#include "view/view.h"

#include "base/files.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/syscall.h>

namespace gpurun {

Result<View> View::open(Command command, const std::string& root) {
    constexpr std::chrono::seconds time_limit{2};
    View view;
    view.command_ = std::move(command);
    view.deadline_ = Clock::now() + time_limit;
    if (root.empty())
        return view;
    view.root_.reset(::open(root.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
    if (!view.root_)
        return fail_errno(errno, "cannot use {} as the root", root);
    view.root_path_ = gpurun::real_path(root);
    if (view.root_path_ == "/")
        view.root_.reset();
    return view;
}

std::optional<std::string> View::variable(const std::string& name) {
    return inputs_.variables[name] = command_.environment.get(name);
}

const std::string& View::working_directory() {
    inputs_.working_directory = true;
    return command_.directory;
}

std::string View::absolute(const std::string& path) {
    return path.starts_with('/') ? path : working_directory() + "/" + path;
}

std::string View::track(const std::string& path) {
    return *inputs_.paths.insert(absolute(path)).first;
}

// Empty, which no system call accepts, for a path that is missing from the sysroot.
std::string View::host_path(const std::string& absolute_path) const {
    if (!root_)
        return absolute_path;
    open_how how{.flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT};
    UniqueFd fd;
    do // A rename anywhere on the machine makes the kernel ask for another try.
        fd.reset(
            static_cast<int>(syscall(SYS_openat2, root_.get(), absolute_path.c_str(), &how, sizeof how)));
    while (!fd && errno == EAGAIN && !out_of_time());
    return fd ? gpurun::link_target(formatted("/proc/self/fd/{}", fd.get())) : "";
}

std::optional<struct stat> View::status(const std::string& path) {
    struct stat result{};
    if (stat(host_path(track(path)).c_str(), &result) != 0)
        return std::nullopt;
    return result;
}

bool View::is_file(const std::string& path) {
    const auto found = status(path);
    return found && S_ISREG(found->st_mode);
}

bool View::is_directory(const std::string& path) {
    const auto found = status(path);
    return found && S_ISDIR(found->st_mode);
}

std::string View::real_path(const std::string& path) {
    const std::string on_host = host_path(track(path));
    if (!root_)
        return gpurun::real_path(on_host);
    if (on_host == root_path_)
        return "/";
    return on_host.empty() ? "" : on_host.substr(root_path_.size());
}

Result<UniqueFd> View::open_file(const std::string& path) {
    const std::string on_host = host_path(track(path));
    if (on_host.empty())
        return fail_errno(ENOENT, "cannot read {}", path);
    return open_regular_file(on_host);
}

Result<std::string> View::read(const std::string& path, size_t limit) {
    const auto fd = open_file(path);
    if (!fd)
        return fail(fd.error());
    auto content = read_all(fd->get(), limit);
    if (!content)
        content.error().message = formatted("cannot read {}: {}", path, content.error().message);
    return content;
}

Strings View::list(const std::string& directory) {
    return list_directory(host_path(track(directory)));
}

UniqueFd View::open_directory(const std::string& path) {
    return UniqueFd(::open(host_path(track(path)).c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
}

std::string View::link_target(const std::string& path) {
    const std::string whole = track(path);
    const std::string parent = host_path(parent_path(whole));
    return parent.empty() ? "" : gpurun::link_target(formatted("{}/{}", parent, base_name(whole)));
}

} // namespace gpurun
