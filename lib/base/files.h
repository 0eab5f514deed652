#pragma once

#include "base/owners.h"
#include "base/result.h"
#include "base/text.h"

#include <sys/types.h>

namespace gpurun {

std::string_view base_name(std::string_view path);
std::string parent_path(std::string_view path);

bool path_exists(const std::string& path);
// Empty if `path` does not exist.
std::string real_path(const std::string& path);
// Where a symbolic link points; empty if `path` is none.
std::string link_target(const std::string& path);
// The sorted entry names; empty if the directory cannot be read.
Strings list_directory(const std::string& path);
Result<> make_directories(const std::string& path, mode_t mode = 0700);

// Refuses devices and FIFOs without opening them: an open can block, or wake a card.
Result<UniqueFd> open_regular_file(const std::string& path);
// Reads to the end. More than `limit` bytes is the error EFBIG.
Result<std::string> read_all(int fd, size_t limit);
Result<std::string> read_file(const std::string& path, size_t limit = size_t{16} << 20);
Result<> write_all(int fd, std::string_view data);

enum class Durability { disposable, synced };
// Readers see the old content or the new, never a mixture.
Result<> replace_file(const std::string& path, std::string_view content, mode_t mode,
                      Durability durability = Durability::disposable);

// A small sysfs or procfs file, trimmed; empty if it is missing or unreadable.
std::string read_attribute(const std::string& path);
Result<> write_attribute(const std::string& path, std::string_view value);

} // namespace gpurun
