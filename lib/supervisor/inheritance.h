#pragma once

#include <sys/resource.h>

#include <array>
#include <csignal>
#include <vector>

namespace gpurun {

// Those that are meant for the program, when they are sent to the process that stands in its place.
inline constexpr std::array forwarded_signals{SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGCONT};

// What supervising changes about this process, and the ranks must get as it was.
struct Inheritance {
    sigset_t blocked{};
    sighandler_t child_handler = nullptr;
    rlimit descriptors{};

    // Blocks every signal.
    static Inheritance set_aside();
    void restore() const;
};

void redirect_to_null(std::initializer_list<int> descriptors);

// A process that stays behind must not hold a pipe open, or a directory busy.
void let_go_of_everything_but(std::vector<int> kept);

} // namespace gpurun
