#pragma once

#include "base/process.h"
#include "model/command.h"
#include "model/inputs.h"

#include <sys/stat.h>

namespace gpurun {

// The files and environment as a command would find them, optionally inside a sysroot.
// Inspection looks through nothing else, so inputs() is all that its result depends on.
class View {
public:
    // An empty `root` is this machine.
    static Result<View> open(Command command, const std::string& root = "");

    const Strings& argv() const { return command_.argv; }
    bool in_sysroot() const { return bool(root_); }
    std::optional<std::string> variable(const std::string& name);
    const std::string& working_directory();
    std::string absolute(const std::string& path);

    // These follow symbolic links.
    std::optional<struct stat> status(const std::string& path);
    bool is_file(const std::string& path);
    bool is_directory(const std::string& path);
    // Empty if `path` does not exist.
    std::string real_path(const std::string& path);
    Result<UniqueFd> open_file(const std::string& path);
    Result<std::string> read(const std::string& path, size_t limit);
    Strings list(const std::string& directory);
    // For searching many files with openat(). Only the directory becomes an input: read() what is found.
    UniqueFd open_directory(const std::string& path);

    // Empty if `path` is no symbolic link.
    std::string link_target(const std::string& path);

    // Every loop over foreign data stops at this, so that bad input costs bounded time.
    bool out_of_time() const { return Clock::now() > deadline_; }

    Inputs& inputs() { return inputs_; }

private:
    View() = default;
    std::string track(const std::string& path);
    std::string host_path(const std::string& absolute_path) const;

    Command command_;
    UniqueFd root_;
    std::string root_path_;
    Clock::time_point deadline_;
    Inputs inputs_;
};

} // namespace gpurun
