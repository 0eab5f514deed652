#include "supervisor/inheritance.h"

#include "base/owners.h"

#include <fcntl.h>

#include <algorithm>
#include <tuple>

namespace gpurun {

Inheritance Inheritance::set_aside() {
    Inheritance original;
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &original.blocked);
    original.child_handler = signal(SIGCHLD, SIG_DFL);
    getrlimit(RLIMIT_NOFILE, &original.descriptors);
    const rlimit raised{original.descriptors.rlim_max, original.descriptors.rlim_max};
    setrlimit(RLIMIT_NOFILE, &raised);
    return original;
}

void Inheritance::restore() const {
    setrlimit(RLIMIT_NOFILE, &descriptors);
    signal(SIGCHLD, child_handler);
    sigprocmask(SIG_SETMASK, &blocked, nullptr);
}

void redirect_to_null(std::initializer_list<int> descriptors) {
    const UniqueFd null(open("/dev/null", O_RDWR | O_CLOEXEC));
    for (const int fd : descriptors)
        dup2(null.get(), fd);
}

void let_go_of_everything_but(std::vector<int> kept) {
    redirect_to_null({STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO});
    std::ranges::sort(kept);
    int first = STDERR_FILENO + 1;
    for (const int fd : kept) {
        for (; first < fd; ++first)
            close(first);
        first = std::max(first, fd + 1);
    }
    closefrom(first);
    std::ignore = chdir("/");
}

} // namespace gpurun
