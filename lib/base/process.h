#pragma once

#include "base/environment.h"
#include "base/owners.h"
#include "base/result.h"

#include <sys/types.h>

#include <chrono>

namespace gpurun {

using Clock = std::chrono::steady_clock;

// The null-terminated array that exec takes. It points into `strings`.
std::vector<char*> c_array(const Strings& strings);

// Whether `fd` became readable, or hung up, before the deadline.
bool wait_readable(int fd, Clock::time_point deadline);

Result<UniqueFd> open_pidfd(pid_t pid);
// In clock ticks since boot; 0 if there is no such process. With the pid, it names a process for good.
uint64_t process_start_time(pid_t pid);

struct Pipe {
    UniqueFd read_end;
    UniqueFd write_end;
};
Result<Pipe> make_pipe();

struct Spawn {
    Strings argv; // argv[0] is looked up in this process's PATH.
    Environment environment = Environment::current();
    // Borrowed descriptors for the child's standard streams; -1 gives it /dev/null.
    int input = -1;
    int output = -1;
    int error = -1;
    std::string directory;
    bool new_session = false;
};

// Starts a helper with default signal handling and no descriptors but its standard streams.
Result<pid_t> spawn(const Spawn& request);

// A wait status as a shell reports it: the exit code, or 128 plus the signal.
int shell_status(int wait_status);
// Reaps a child and returns its shell_status().
int wait_for_exit(pid_t pid);

struct Captured {
    int status = 0;
    std::string output;
    std::string error;
};

// Runs a helper to its end and collects what it printed. Past the timeout it is killed: ETIMEDOUT.
Result<Captured> capture(Spawn request, std::chrono::milliseconds timeout);

// Blocks until a program has ended. Its failure is an error that quotes what it printed.
Result<> run_tool(const Strings& argv);

} // namespace gpurun
