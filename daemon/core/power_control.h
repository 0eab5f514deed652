#pragma once

#include "base/result.h"

#include <string>

namespace gpurun {

// These block while the card resumes. Whatever they change is first recorded in `records`, a directory.

// Sets power/control to "on", unless someone else has already.
Result<> force_on(const std::string& records, const std::string& address);
// Undoes force_on(), if that changed anything.
Result<> hand_back(const std::string& records, const std::string& address);
void hand_back_all(const std::string& records);

} // namespace gpurun
