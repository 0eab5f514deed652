#pragma once

#include "base/owners.h"
#include "base/result.h"
#include "base/text.h"

#include <map>

struct sqfs;

namespace gpurun {

// The SquashFS file system that follows the runtime in an AppImage, read without mounting it.
class AppImage {
public:
    struct File {
        uint64_t inode = 0;
        std::string link_target; // Empty for a regular file.
    };

    // Judges by the first bytes of a file.
    static bool has_magic(std::string_view start);
    static Result<AppImage> open(UniqueFd fd);

    // Regular files and links by their relative paths: those nearest the root, up to a fixed number.
    const std::map<std::string, File>& files() const { return files_; }
    // These follow links. The size is 0 for a file that is missing.
    uint64_t size(const std::string& path) const;
    std::string read(const std::string& path, uint64_t offset, size_t length) const;

private:
    struct Close {
        void operator()(sqfs* filesystem) const;
    };
    AppImage() = default;
    void list_files();
    const File* regular_file(std::string path) const;

    UniqueFd fd_;
    std::unique_ptr<sqfs, Close> filesystem_;
    std::map<std::string, File> files_;
};

} // namespace gpurun
