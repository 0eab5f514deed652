#include "supervisor/fresh_start.h"

#include "base/owners.h"
#include "supervisor/inheritance.h"
#include "supervisor/supervisor.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

namespace gpurun {
namespace {

bool is_in_foreground() {
    const UniqueFd terminal(open("/dev/tty", O_RDONLY | O_CLOEXEC));
    return terminal && tcgetpgrp(terminal.get()) == getpgrp();
}

[[noreturn]] void stand_in_for(pid_t launcher, const Inheritance& inheritance) {
    let_go_of_everything_but({});
    sigset_t awaited;
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGCHLD);
    for (const int number : forwarded_signals)
        sigaddset(&awaited, number);
    sigprocmask(SIG_SETMASK, &awaited, nullptr);

    int status = 0;
    for (pid_t changed = 0; (changed = waitpid(launcher, &status, WNOHANG | WUNTRACED)) == 0 ||
                            (changed > 0 && WIFSTOPPED(status));) {
        // The shell takes the terminal back only when this process stops too.
        if (changed > 0 && WSTOPSIG(status) == SIGSTOP && is_in_foreground())
            raise(SIGSTOP);
        siginfo_t details{};
        const int number = sigwaitinfo(&awaited, &details);
        const bool from_keyboard = details.si_code == SI_KERNEL && number != SIGHUP;
        if (number > 0 && number != SIGCHLD && !from_keyboard)
            kill(launcher, number);
    }
    if (WIFSIGNALED(status))
        inheritance.restore();
    _exit(imitate_exit(status));
}

} // namespace

Result<> leave_inherited_children() {
    if (siginfo_t child{}; waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) != 0)
        return {};
    const Inheritance inheritance = Inheritance::set_aside();
    const pid_t launcher = fork();
    if (launcher < 0)
        return fail_errno(errno, "cannot start the job");
    if (launcher > 0)
        stand_in_for(launcher, inheritance);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    inheritance.restore();
    return {};
}

} // namespace gpurun
