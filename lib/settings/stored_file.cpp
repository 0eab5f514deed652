#include "settings/stored_file.h"

#include "base/files.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

namespace gpurun {

Result<UniqueFd> lock_directory(const std::string& directory, mode_t mode) {
    if (const auto made = make_directories(directory, mode); !made)
        return fail(made.error());
    UniqueFd lock(open(directory.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    if (!lock || TEMP_FAILURE_RETRY(flock(lock.get(), LOCK_EX)) != 0)
        return fail_errno(errno, "cannot lock {}", directory);
    return lock;
}

Result<> save_file(const std::string& path, std::string_view content, mode_t mode) {
    struct stat old{};
    if (stat(path.c_str(), &old) != 0) {
        if (const std::string target = link_target(path); !target.empty())
            return fail("cannot write {}: it is a link to {}, which is missing", path, target);
        return replace_file(path, content, mode, Durability::synced);
    }
    if (!S_ISREG(old.st_mode))
        return fail("cannot write {}: not a regular file", path);
    if (access(path.c_str(), W_OK) != 0)
        return fail_errno(errno, "cannot write {}", path);
    const std::string real = real_path(path);
    auto replaced = replace_file(real, content, old.st_mode & ALLPERMS, Durability::synced);
    if (replaced)
        std::ignore = chown(real.c_str(), old.st_uid, old.st_gid); // Only root may, or needs to.
    return replaced;
}

} // namespace gpurun
