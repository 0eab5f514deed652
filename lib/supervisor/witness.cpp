#include "supervisor/witness.h"

#include "base/process.h"
#include "supervisor/inheritance.h"

#include <sys/prctl.h>
#include <sys/socket.h>

#include <array>
#include <csignal>

namespace gpurun {
namespace {

// timeout(1) signals its child and then the group. Copies this near each other are one signal.
constexpr std::chrono::milliseconds same_moment{20};

[[noreturn]] void bear_witness(int socket) {
    prctl(PR_SET_NAME, "gpu-job-witness");
    let_go_of_everything_but({socket});
    std::array<Clock::time_point, NSIG> last_seen{};
    for (int number = 0; recv(socket, &number, sizeof number, 0) == sizeof number;) {
        sigset_t asked;
        sigemptyset(&asked);
        sigaddset(&asked, number);
        const bool repeated = Clock::now() < last_seen.at(number) + same_moment;
        const timespec patience{0, repeated ? 0 : std::chrono::nanoseconds(same_moment).count()};
        const bool seen = sigtimedwait(&asked, nullptr, &patience) == number || repeated;
        if (seen)
            last_seen.at(number) = Clock::now();
        send(socket, &seen, sizeof seen, MSG_NOSIGNAL);
    }
    _exit(0);
}

} // namespace

// If it cannot be started, every signal counts as this process's own.
GroupWitness::GroupWitness() {
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0)
        return;
    socket_.reset(ends[0]);
    const UniqueFd theirs(ends[1]);
    pid_ = fork();
    if (pid_ == 0)
        bear_witness(theirs.get());
}

GroupWitness::~GroupWitness() {
    if (pid_ > 0 && kill(pid_, SIGKILL) == 0)
        wait_for_exit(pid_);
}

bool GroupWitness::group_got(int signal_number) const {
    bool seen = false;
    if (pid_ > 0) {
        kill(pid_, SIGCONT); // It may have been stopped with the group, and not continued with it.
        if (send(socket_.get(), &signal_number, sizeof signal_number, MSG_NOSIGNAL) > 0)
            recv(socket_.get(), &seen, sizeof seen, 0);
    }
    return seen;
}

} // namespace gpurun
