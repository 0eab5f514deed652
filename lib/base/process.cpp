#include "base/process.h"

#include "base/files.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <climits>
#include <csignal>

namespace gpurun {
namespace {

bool poll_until(std::span<pollfd> descriptors, Clock::time_point deadline) {
    while (true) {
        const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now()).count();
        const int ready = poll(descriptors.data(), descriptors.size(),
                               static_cast<int>(std::clamp<int64_t>(left, 0, INT_MAX)));
        if (ready >= 0 || errno != EINTR)
            return ready > 0;
    }
}

// Appends what is waiting, and takes the descriptor out of the poll set at its end.
void drain_into(pollfd& stream, std::string& text) {
    if (stream.revents == 0)
        return;
    std::array<char, 16384> block;
    const ssize_t length = read(stream.fd, block.data(), block.size());
    if (length > 0)
        text.append(block.data(), length);
    else
        stream.fd = -1;
}

} // namespace

std::vector<char*> c_array(const Strings& strings) {
    std::vector<char*> pointers;
    pointers.reserve(strings.size() + 1);
    for (const std::string& text : strings)
        pointers.push_back(const_cast<char*>(text.c_str()));
    pointers.push_back(nullptr);
    return pointers;
}

bool wait_readable(int fd, Clock::time_point deadline) {
    std::array descriptors{pollfd{fd, POLLIN, 0}};
    return poll_until(descriptors, deadline);
}

Result<UniqueFd> open_pidfd(pid_t pid) {
    UniqueFd pidfd(static_cast<int>(syscall(SYS_pidfd_open, pid, 0)));
    if (!pidfd)
        return fail_errno(errno, "cannot follow process {}", pid);
    return pidfd;
}

uint64_t process_start_time(pid_t pid) {
    constexpr size_t start_time_field = 19; // Counted from after the name, which can hold anything.
    const std::string stat = read_attribute(formatted("/proc/{}/stat", pid));
    const auto fields = split(std::string_view(stat).substr(stat.rfind(')') + 1), " ");
    return fields.size() > start_time_field ? parse_integer<uint64_t>(fields[start_time_field]).value_or(0)
                                            : 0;
}

Result<Pipe> make_pipe() {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0)
        return fail_errno(errno, "cannot make a pipe");
    return Pipe{UniqueFd(ends[0]), UniqueFd(ends[1])};
}

Result<pid_t> spawn(const Spawn& request) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    const Handle<posix_spawn_file_actions_t, posix_spawn_file_actions_destroy> actions_owner(&actions);
    const std::array streams{request.input, request.output, request.error};
    for (int target = 0; target < 3; ++target) {
        if (streams[target] >= 0)
            posix_spawn_file_actions_adddup2(&actions, streams[target], target);
        else
            posix_spawn_file_actions_addopen(&actions, target, "/dev/null", O_RDWR, 0);
    }
    posix_spawn_file_actions_addclosefrom_np(&actions, 3);
    if (!request.directory.empty())
        posix_spawn_file_actions_addchdir_np(&actions, request.directory.c_str());

    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    const Handle<posix_spawnattr_t, posix_spawnattr_destroy> attributes_owner(&attributes);
    sigset_t signals;
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
                                              (request.new_session ? POSIX_SPAWN_SETSID : 0));

    pid_t pid = 0;
    const int error =
        posix_spawnp(&pid, request.argv.at(0).c_str(), &actions, &attributes, c_array(request.argv).data(),
                     c_array(request.environment.entries()).data());
    if (error != 0)
        return fail_errno(error, "cannot run {}", request.argv[0]);
    return pid;
}

int shell_status(int wait_status) {
    return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

int wait_for_exit(pid_t pid) {
    int status = 0;
    TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
    return shell_status(status);
}

Result<Captured> capture(Spawn request, std::chrono::milliseconds timeout) {
    const auto deadline = Clock::now() + timeout;
    auto output = make_pipe();
    auto error = make_pipe();
    if (!output || !error)
        return fail(output ? error.error() : output.error());
    request.output = output->write_end.get();
    request.error = error->write_end.get();
    const auto pid = spawn(request);
    if (!pid)
        return fail(pid.error());
    output->write_end.reset();
    error->write_end.reset();

    Captured captured;
    std::array streams{pollfd{output->read_end.get(), POLLIN, 0}, pollfd{error->read_end.get(), POLLIN, 0}};
    while (streams[0].fd >= 0 || streams[1].fd >= 0) {
        if (Clock::now() > deadline || !poll_until(streams, deadline)) {
            kill(*pid, SIGKILL);
            wait_for_exit(*pid);
            return fail_errno(ETIMEDOUT, "{} did not finish in {} ms", request.argv[0], timeout.count());
        }
        drain_into(streams[0], captured.output);
        drain_into(streams[1], captured.error);
    }
    captured.status = wait_for_exit(*pid);
    return captured;
}

Result<> run_tool(const Strings& argv) {
    const auto tool = capture({.argv = argv}, std::chrono::seconds(60));
    if (!tool)
        return fail(tool.error());
    if (tool->status != 0)
        return fail("'{}' failed with status {}: {}", shell_join(argv), tool->status, trim(tool->error));
    return {};
}

} // namespace gpurun
