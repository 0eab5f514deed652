#include "supervisor/supervisor.h"

#include "base/report.h"
#include "holders/processes.h"
#include "supervisor/descendants.h"
#include "supervisor/inheritance.h"
#include "supervisor/keeper.h"
#include "supervisor/line_relay.h"
#include "supervisor/witness.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <atomic>

#include <algorithm>
#include <csignal>

namespace gpurun {
namespace {

constexpr int exit_cannot_start = 125;

// Passes this process's signals to the keeper. Through a handler rather than a descriptor to poll: the
// launcher may be stuck writing to a slow reader.
class SignalForwarder {
public:
    SignalForwarder(pid_t keeper, int socket) : keeper_(keeper), socket_(socket) {
        active_ = this;
        for (const int number : forwarded_signals) {
            struct sigaction action{};
            sigaction(number, nullptr, &action);
            if (action.sa_handler == SIG_IGN) // As under nohup.
                continue;
            action.sa_sigaction = notify_keeper;
            action.sa_flags = SA_SIGINFO | SA_RESTART;
            sigfillset(&action.sa_mask);
            sigaction(number, &action, nullptr);
        }
        signal(SIGPIPE, SIG_IGN);
    }
    SignalForwarder(const SignalForwarder&) = delete;
    ~SignalForwarder() { active_ = nullptr; }

private:
    static void notify_keeper(int number, siginfo_t* details, void* /*context*/) {
        const SignalForwarder* self = active_;
        if (self == nullptr)
            return;
        const int saved_errno = errno;
        const bool had_by_group = number != SIGCONT && self->witness_.group_got(number);
        const SignalNotice notice{details->si_pid == self->keeper_ ? 0 : number,
                                  details->si_code == SI_KERNEL && (number == SIGINT || number == SIGQUIT),
                                  had_by_group ? getpgrp() : 0};
        send(self->socket_, &notice, sizeof notice, MSG_NOSIGNAL | MSG_DONTWAIT);
        errno = saved_errno;
    }

    static inline std::atomic<const SignalForwarder*> active_;
    pid_t keeper_;
    int socket_;
    GroupWitness witness_;
};

struct RankOutput {
    Pipe output;
    Pipe error;
};

Result<std::vector<RankOutput>> make_rank_outputs(const SupervisedJob& job) {
    std::vector<RankOutput> outputs;
    while ((job.ranks > 1 || job.tag_output) && outputs.size() < job.ranks) {
        auto output = make_pipe();
        auto error = make_pipe();
        if (!output || !error)
            return fail("cannot start {} ranks: {}", job.ranks, (output ? error : output).error().message);
        outputs.push_back({std::move(*output), std::move(*error)});
    }
    return outputs;
}

[[noreturn]] void become_rank(const SupervisedJob& job, unsigned rank, std::span<const RankOutput> outputs,
                              const Inheritance& inheritance) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (rank > 0)
        redirect_to_null({STDIN_FILENO});
    if (!outputs.empty()) {
        dup2(outputs[rank].output.write_end.get(), STDOUT_FILENO);
        dup2(outputs[rank].error.write_end.get(), STDERR_FILENO);
    }
    inheritance.restore();
    _exit(job.exec_rank(rank));
}

[[noreturn]] void become_keeper(const SupervisedJob& job, std::span<const RankOutput> outputs,
                                const Inheritance& inheritance, int launcher_socket) {
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    std::vector<pid_t> ranks;
    for (unsigned rank = 0; rank < job.ranks; ++rank) {
        const pid_t pid = fork();
        if (pid == 0)
            become_rank(job, rank, outputs, inheritance);
        if (pid < 0) {
            report("cannot start rank {}: {}", rank, std::strerror(errno));
            _exit(exit_cannot_start);
        }
        ranks.push_back(pid);
    }
    // The ranks stay in the launcher's process group, on its terminal. The keeper leaves, and changes its
    // name, so that it is still there to clean up when the group or every gpurun is killed.
    setsid();
    prctl(PR_SET_NAME, keeper_name);
    std::vector<int> kept = job.tenancy != nullptr ? job.tenancy->descriptors() : std::vector<int>{};
    kept.push_back(launcher_socket);
    let_go_of_everything_but(std::move(kept));
    keep_job(std::move(ranks), launcher_socket, job.tenancy);
    _exit(0);
}

void kill_what_the_keeper_left() {
    do
        signal_descendants(SIGKILL);
    while (waitpid(-1, nullptr, 0) > 0 || errno == EINTR);
}

} // namespace

Result<JobOutcome> supervise(const SupervisedJob& job) {
    const Inheritance inheritance = Inheritance::set_aside();
    auto outputs = make_rank_outputs(job);
    if (!outputs)
        return fail(outputs.error());
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0)
        return fail_errno(errno, "cannot make a socket");
    UniqueFd to_keeper(ends[0]);
    UniqueFd to_launcher(ends[1]);

    prctl(PR_SET_CHILD_SUBREAPER, 1);
    const pid_t keeper = fork();
    if (keeper < 0)
        return fail_errno(errno, "cannot start the job");
    if (keeper == 0)
        become_keeper(job, *outputs, inheritance, to_launcher.get());

    to_launcher.reset();
    LineRelay relay;
    for (size_t rank = 0; rank < outputs->size(); ++rank) {
        const std::string tag = job.tag_output ? formatted("[{}] ", job.first_rank + rank) : "";
        relay.add(std::move((*outputs)[rank].output.read_end), STDOUT_FILENO, tag);
        relay.add(std::move((*outputs)[rank].error.read_end), STDERR_FILENO, tag);
    }
    // When the program closes its end of a pipeline, its neighbours must notice.
    redirect_to_null({STDIN_FILENO});
    if (outputs->empty())
        redirect_to_null({STDOUT_FILENO});
    outputs->clear();
    std::optional<SignalForwarder> forwarder(std::in_place, keeper, to_keeper.get());
    sigprocmask(SIG_SETMASK, &inheritance.blocked, nullptr);

    relay.run_until(to_keeper.get());
    JobOutcome outcome;
    ssize_t length = 0;
    // A notice that the keeper left unread shows as a reset, ahead of its answer.
    do
        length = recv(to_keeper.get(), &outcome, sizeof outcome, 0);
    while (length < 0 && (errno == EINTR || errno == ECONNRESET));
    forwarder.reset();
    if (length != sizeof outcome) {
        kill_what_the_keeper_left();
        relay.drain();
        return fail("the job was ended because its keeper process {} died", keeper);
    }
    if (!outcome.stragglers)
        wait_for_exit(keeper);

    // What the ranks left running may still have something to say, but the shell should not wait for it.
    if (relay.drain() && fork() == 0) {
        relay.run_until(-1);
        _exit(0);
    }
    if (relay.error())
        return fail(*relay.error());
    return outcome;
}

int imitate_exit(int wait_status) {
    if (WIFSIGNALED(wait_status)) {
        prctl(PR_SET_DUMPABLE, 0); // The program's core dump is the one that matters.
        signal(WTERMSIG(wait_status), SIG_DFL);
        raise(WTERMSIG(wait_status));
    }
    return shell_status(wait_status);
}

} // namespace gpurun
