#include "supervisor/keeper.h"

#include "base/process.h"
#include "supervisor/descendants.h"

#include <poll.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <csignal>

namespace gpurun {
namespace {

using namespace std::chrono_literals;

// From being asked to stop until SIGKILL.
constexpr auto grace_to_save_work = 10s;
constexpr auto grace_after_failure = 3s;
constexpr auto grace_for_leftovers = 2s;
// After that the launcher returns, even if a process is stuck in the kernel or belongs to root.
constexpr auto patience_with_the_killed = 5s;
constexpr int tick_ms = 100;

class Keeper {
public:
    Keeper(std::vector<pid_t> ranks, int launcher, Tenancy* tenancy)
        : ranks_(std::move(ranks)), running_(ranks_.size()), launcher_(launcher), tenancy_(tenancy) {
        sigset_t watched;
        sigemptyset(&watched);
        sigaddset(&watched, SIGCHLD);
        sigaddset(&watched, SIGTERM);
        signals_.reset(signalfd(-1, &watched, SFD_CLOEXEC));
    }

    void run() {
        while (reap() && !expired_) {
            if (running_ == 0)
                handle_leftovers();
            if (kill_time_ && Clock::now() >= *kill_time_)
                signal_descendants(SIGKILL);
            if (kill_time_ && Clock::now() >= *kill_time_ + patience_with_the_killed)
                answer_launcher(true);
            await_events();
        }
        if (tenancy_ != nullptr)
            tenancy_->end();
        answer_launcher(false);
    }

private:
    // Whether any process is left.
    bool reap() {
        int status = 0;
        pid_t pid = 0;
        bool failed = false;
        while ((pid = waitpid(-1, &status, WNOHANG | WUNTRACED | WCONTINUED | __WALL)) > 0) {
            const auto rank = std::ranges::find(ranks_, pid);
            if (rank == ranks_.end())
                continue;
            if (ranks_.size() == 1)
                stop_launcher(WIFSTOPPED(status));
            if (WIFSTOPPED(status) || WIFCONTINUED(status))
                continue;
            *rank = 0;
            --running_;
            if (status == 0 || outcome_.wait_status != 0)
                continue;
            outcome_.wait_status = status;
            if (ranks_.size() > 1)
                catch_up_with_launcher();
            failed = !interrupted_ && ranks_.size() > 1;
            outcome_.failed_rank = failed ? static_cast<int>(rank - ranks_.begin()) : -1;
            // A program that was killed had no chance to end its workers.
            interrupted_ |= WIFSIGNALED(status) && WTERMSIG(status) != SIGPIPE;
            if (ranks_.size() > 1 && !failed)
                kill_within(grace_to_save_work);
        }
        if (pid == 0 && failed)
            terminate_all(grace_after_failure);
        return pid == 0;
    }

    // The shell sees only the launcher, and takes the terminal back when that stops.
    void stop_launcher(bool stopped) {
        if (std::exchange(launcher_stopped_, stopped) != stopped && getppid() == launcher_pid_)
            kill(launcher_pid_, stopped ? SIGSTOP : SIGCONT);
    }

    // The launcher's word of a Ctrl-C can arrive after its effect. It answers SIGCONT last of all its
    // signals.
    void catch_up_with_launcher() {
        if (interrupted_ || launcher_ < 0 || getppid() != launcher_pid_)
            return;
        kill(launcher_pid_, SIGCONT);
        for (const auto limit = Clock::now() + 1s; launcher_ >= 0 && wait_readable(launcher_, limit);)
            if (hear_launcher() == 0)
                return;
    }

    void handle_leftovers() {
        catch_up_with_launcher();
        if (interrupted_) {
            if (!terminated_)
                terminate_all(grace_for_leftovers);
        } else if (launcher_ >= 0) {
            if (tenancy_ != nullptr)
                tenancy_->linger();
            answer_launcher(true);
        }
    }

    void await_events() {
        const int news = tenancy_ != nullptr ? tenancy_->news_descriptor() : -1;
        const bool awaits_daemon = tenancy_ != nullptr && news < 0;
        std::array watched{pollfd{launcher_, POLLIN, 0}, pollfd{signals_.get(), POLLIN, 0},
                           pollfd{news, POLLIN, 0}};
        poll(watched.data(), watched.size(), kill_time_ || awaits_daemon ? tick_ms : -1);
        if (watched[0].revents != 0)
            hear_launcher();
        if (watched[1].revents != 0)
            hear_signal();
        if (watched[2].revents != 0 || awaits_daemon)
            hear_daemon();
    }

    // Gives the number of the signal.
    int hear_launcher() {
        SignalNotice notice{};
        if (recv(launcher_, &notice, sizeof notice, 0) != sizeof notice) {
            // The launcher was killed, and whoever did that meant the program.
            launcher_ = -1;
            interrupted_ = terminated_ = true;
            kill_within(0s);
            return 0;
        }
        for (const pid_t rank : ranks_)
            if (rank != 0 && getpgid(rank) != notice.group)
                kill(rank, notice.number);
        if (notice.number == 0 || notice.number == SIGUSR1 || notice.number == SIGUSR2 ||
            notice.number == SIGCONT)
            return notice.number;
        // A single program answers signals as it likes. Ranks could wait for each other for ever.
        if (ranks_.size() > 1)
            kill_within(notice.from_terminal && interrupted_once_ ? 0s : grace_to_save_work);
        interrupted_once_ |= notice.from_terminal;
        interrupted_ = true;
        return notice.number;
    }

    void hear_signal() {
        signalfd_siginfo signal{};
        // While there is a launcher, a SIGTERM meant for the whole job arrives through it.
        if (read(signals_.get(), &signal, sizeof signal) > 0 && signal.ssi_signo == SIGTERM && launcher_ < 0)
            terminate_all(grace_for_leftovers);
    }

    void hear_daemon() {
        const Tenancy::News news = tenancy_->read_news();
        expired_ = news == Tenancy::News::expired && !interrupted_;
        if (news == Tenancy::News::cancelled) {
            outcome_.cancelled = true;
            terminate_all(grace_to_save_work);
        }
    }

    void terminate_all(Clock::duration grace) {
        interrupted_ = terminated_ = true;
        signal_descendants(SIGTERM);
        kill_within(grace);
    }

    void kill_within(Clock::duration grace) {
        kill_time_ = std::min(kill_time_.value_or(Clock::time_point::max()), Clock::now() + grace);
    }

    void answer_launcher(bool stragglers) {
        outcome_.stragglers = stragglers;
        if (running_ > 0 && outcome_.wait_status == 0)
            outcome_.wait_status = SIGKILL;
        if (launcher_ >= 0)
            send(std::exchange(launcher_, -1), &outcome_, sizeof outcome_, MSG_NOSIGNAL);
    }

    std::vector<pid_t> ranks_; // 0 once reaped.
    size_t running_;
    int launcher_;
    pid_t launcher_pid_ = getppid();
    bool launcher_stopped_ = false;
    Tenancy* tenancy_;
    UniqueFd signals_;
    JobOutcome outcome_;
    bool interrupted_ = false;      // The job is not ending by itself, so nothing of it may stay.
    bool interrupted_once_ = false; // By Ctrl-C: the second one kills.
    bool terminated_ = false;       // Every process has been told.
    bool expired_ = false;
    std::optional<Clock::time_point> kill_time_;
};

} // namespace

void keep_job(std::vector<pid_t> ranks, int launcher_socket, Tenancy* tenancy) {
    Keeper(std::move(ranks), launcher_socket, tenancy).run();
}

} // namespace gpurun
