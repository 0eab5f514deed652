#pragma once

#include "base/owners.h"
#include "base/result.h"

#include <sys/types.h>

namespace gpurun {

// Makes the directory, and waits until no other gpurun process is editing in it.
Result<UniqueFd> lock_directory(const std::string& directory, mode_t mode);

// Replaces a file of the user's atomically and durably. A symbolic link stays one, and the permissions and
// owner stay as they were; `mode` is for a new file.
Result<> save_file(const std::string& path, std::string_view content, mode_t mode);

} // namespace gpurun
