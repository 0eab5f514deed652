#include "base/files.h"
#include "base/paths.h"
#include "base/report.h"
#include "tests/simulator/simulation.h"

#include <spawn.h>

#include <array>

namespace {

using namespace gpurun;

volatile pid_t command_pid = 0;

// The simulation must outlive the command, to clean up. The terminal signals the command itself.
void pass_on(int signal, siginfo_t* sender, void* /*context*/) {
    if (sender->si_code != SI_KERNEL && command_pid != 0)
        kill(command_pid, signal);
}

int simulate(const std::string& machine, char** argv) {
    struct sigaction action{};
    action.sa_sigaction = pass_on;
    action.sa_flags = SA_SIGINFO | SA_RESTART;
    for (const int signal : {SIGINT, SIGQUIT, SIGTERM, SIGHUP})
        sigaction(signal, &action, nullptr);

    Environment environment = Environment::current();
    Simulation simulation(machine, WithDaemon::no);
    simulation.environment.set("GPURUN_SYSTEM_CONFIG_DIR", system_config_directory(environment));
    simulation.start_daemon();
    simulation.enter(environment);
    setenv("PATH", environment.value("PATH").c_str(), 1);
    pid_t pid = 0;
    if (const int error =
            posix_spawnp(&pid, argv[0], nullptr, nullptr, argv, c_array(environment.entries()).data())) {
        report("cannot run {}: {}", argv[0], std::strerror(error));
        return error == ENOENT ? 127 : 126;
    }
    command_pid = pid;
    const int status = wait_for_exit(pid);
    simulation.stop_daemon();
    return status;
}

} // namespace

int main(int argc, char** argv) {
    if (argc < 3) {
        report("usage: scripts/simulate MACHINE COMMAND [ARG...]");
        return 125;
    }
    try {
        return simulate(argv[1], argv + 2);
    } catch (const std::exception& error) {
        report_line(error.what());
        return 125;
    }
}
