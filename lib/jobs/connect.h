#pragma once

#include "wire/channel.h"

namespace gpurun {

// The system daemon or, without one, this user's embedded daemon.
Result<Channel> connect_to_job_daemon(const Environment& environment);

// The same, starting the embedded daemon if neither is running. Does not wait for it to be ready.
Result<Channel> connect_or_start_daemon(const Environment& environment,
                                        std::chrono::milliseconds patience = std::chrono::seconds(10));

} // namespace gpurun
