#include "jobs/connect.h"

#include "base/paths.h"

#include <sys/prctl.h>
#include <sys/stat.h>

#include <thread>

namespace gpurun {
namespace {

// An abstract name needs no directory, leaves nothing behind, and can be bound by only one of many rivals.
// Containers can share such names, so it also tells apart those that see other processes or
// cards.
std::string embedded_socket_name(const Environment& environment) {
    std::string surroundings = runtime_directory(environment);
    for (const char* path : {"/proc/self/ns/pid", "/sys/bus/pci/devices"})
        if (struct stat file{}; stat(path, &file) == 0)
            surroundings += formatted(" {}:{}", file.st_dev, file.st_ino);
    return '\0' + formatted("gpurun/daemon/{}/{:x}", geteuid(), std::hash<std::string>{}(surroundings));
}

Result<Channel> connect_to_embedded(const std::string& name) {
    auto channel = Channel::connect(name);
    if (!channel)
        return fail_errno(channel.error().code, "gpurund is not running");
    if (const uid_t owner = channel->peer().uid; owner != geteuid())
        return fail_errno(EPERM, "the socket @{} belongs to user {}", name.substr(1), owner);
    return channel;
}

// Through a child that exits at once, since a program that this process becomes must not find one.
Result<> start_embedded(const UniqueFd& listener, const Environment& environment) {
    const std::string program = sibling_program("gpurund");
    if (access(program.c_str(), X_OK) != 0)
        return fail_errno(errno, "cannot run {}", program);
    // A job's keeper must not adopt the daemon as part of the job.
    int adopts = 0;
    prctl(PR_GET_CHILD_SUBREAPER, &adopts);
    prctl(PR_SET_CHILD_SUBREAPER, 0);
    const pid_t child = fork();
    if (child == 0)
        _exit(!spawn({.argv = {program, "--embedded"},
                      .environment = environment,
                      .input = listener.get(),
                      .directory = "/",
                      .new_session = true}));
    Result<> started = child > 0 ? Result<>() : fail_errno(errno, "cannot run {}", program);
    if (started)
        wait_for_exit(child);
    prctl(PR_SET_CHILD_SUBREAPER, adopts);
    return started;
}

} // namespace

Result<Channel> connect_to_job_daemon(const Environment& environment) {
    // A busy system daemon is no reason for a second one.
    if (auto system = connect_to_daemon(environment); system || system.error().code == EAGAIN)
        return system;
    return connect_to_embedded(embedded_socket_name(environment));
}

Result<Channel> connect_or_start_daemon(const Environment& environment, std::chrono::milliseconds patience) {
    const auto deadline = Clock::now() + patience;
    while (true) {
        auto channel = connect_to_job_daemon(environment);
        const int cause = channel ? 0 : channel.error().code;
        if ((cause != ECONNREFUSED && cause != EAGAIN) || Clock::now() > deadline)
            return channel;
        if (cause == ECONNREFUSED) {
            const std::string name = embedded_socket_name(environment);
            if (const auto listener = Channel::listen(name, 0)) {
                if (auto started = start_embedded(*listener, environment); !started)
                    return fail(started.error());
                return connect_to_embedded(name);
            }
        }
        // A rival is between bind and listen, or the backlog is full.
        std::this_thread::sleep_for(std::chrono::milliseconds(2));
    }
}

} // namespace gpurun
