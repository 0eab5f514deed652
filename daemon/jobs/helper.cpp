#include "daemon/jobs/helper.h"

#include "base/paths.h"

#include <sys/socket.h>

#include <array>
#include <csignal>

namespace gpurun {

Result<> Helper::start(const std::string& subcommand, std::function<void(std::string_view)> on_line,
                       std::function<void()> on_end) {
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
        return fail_errno(errno, "cannot start {}", subcommand);
    socket_.reset(ends[0]);
    const UniqueFd theirs(ends[1]);
    Spawn request{.argv = {sibling_program("gpurunctl"), subcommand},
                  .input = theirs.get(),
                  .output = theirs.get(),
                  .error = STDERR_FILENO};
    // An embedded daemon has the environment of whichever job came first.
    request.environment.unset("CUDA_VISIBLE_DEVICES");
    const auto pid = spawn(request);
    if (!pid)
        return fail(pid.error());
    pid_ = *pid;

    watch_ =
        loop_.on_readable(socket_.get(), [this, on_line = std::move(on_line), on_end = std::move(on_end)] {
            std::array<char, 16384> block;
            const ssize_t length = read(socket_.get(), block.data(), block.size());
            if (length <= 0) {
                stop();
                return on_end();
            }
            unfinished_line_.append(block.data(), length);
            if (unfinished_line_.ends_with('\n')) // It never says two things unasked.
                on_line(std::exchange(unfinished_line_, ""));
        });
    return {};
}

void Helper::send_line(const std::string& line) const {
    send(socket_.get(), (line + "\n").data(), line.size() + 1, MSG_NOSIGNAL | MSG_DONTWAIT);
}

pid_t Helper::kill_process() {
    kill(pid_, SIGKILL);
    watch_.reset();
    socket_.reset();
    unfinished_line_.clear();
    return std::exchange(pid_, 0);
}

void Helper::stop() {
    if (!running())
        return;
    const auto reap = [pid = kill_process()] {
        wait_for_exit(pid);
        return Result<>();
    };
    loop_.in_background(reap, [](const Result<>&) {});
}

void Helper::stop_and_wait() {
    if (running())
        wait_for_exit(kill_process());
}

} // namespace gpurun
