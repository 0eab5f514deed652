#include "daemon/service.h"

#include "base/files.h"
#include "base/paths.h"
#include "daemon/core/power_control.h"
#include "daemon/isolation/isolation.h"
#include "daemon/jobs/jobs.h"
#include "daemon/lease_calls.h"
#include "daemon/manager/manager.h"
#include "daemon/switcheroo/switcheroo.h"
#include "daemon/switching/switching.h"
#include "daemon/wakes/wakes.h"
#include "daemon/watchdog.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <systemd/sd-daemon.h>

#include <array>
#include <csignal>

namespace gpurun {
namespace {

// The lock keeps a second daemon from undoing this one's state.
Result<UniqueFd> claim_directory(const std::string& directory) {
    if (auto made = make_directories(directory, 0755); !made)
        return fail("{}; run gpurund as root, or try it with scripts/simulate", made.error().message);
    struct stat status{};
    if (lstat(directory.c_str(), &status) != 0 || status.st_uid != geteuid())
        return fail("{} belongs to another user", directory);
    UniqueFd lock(open((directory + "/lock").c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
    if (!lock || flock(lock.get(), LOCK_EX | LOCK_NB) != 0)
        return errno == EWOULDBLOCK ? fail("another gpurund is already running in {}", directory)
                                    : fail_errno(errno, "cannot lock {}", directory);
    return lock;
}

Result<UniqueFd> listening_socket(const std::string& directory) {
    if (sd_listen_fds(1) == 1)
        return UniqueFd(SD_LISTEN_FDS_START);
    return Channel::listen(socket_path(directory), 0666);
}

// Launches need only the socket, so a machine without a bus is still served.
void connect_to_bus(Daemon& daemon) {
    int status = sd_bus_open_system(Out(daemon.bus));
    if (status >= 0)
        status = sd_bus_attach_event(daemon.bus.get(), daemon.loop.get(), SD_EVENT_PRIORITY_NORMAL);
    if (status < 0) {
        daemon.bus.reset();
        log_message(LOG_WARNING, fail_errno(-status, "going on without the system bus").error().message);
    }
}

// Each lease and each waiting job is a descriptor or two.
void raise_descriptor_limit() {
    rlimit limit{};
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
}

// Call it before any thread starts.
std::array<Watch, 3> handle_signals(Daemon& daemon) {
    const auto stop = [&daemon] {
        sd_notify(0, "STOPPING=1");
        daemon.power.finish([&daemon] { daemon.loop.quit(); });
    };
    return {daemon.loop.on_signal(SIGTERM, stop), daemon.loop.on_signal(SIGINT, stop),
            daemon.loop.on_signal(SIGHUP, [&daemon] { daemon.reload_settings(); })};
}

Result<> run_loop(Daemon& daemon) {
    if (const int status = run_under_watchdog(daemon.loop); status < 0)
        return fail_errno(-status, "the event loop failed");
    return {};
}

void prepare(Daemon& daemon) {
    raise_descriptor_limit();
    std::signal(SIGPIPE, SIG_IGN);
    daemon.reload_settings();
    daemon.inventory.refresh();
    serve_lease_calls(daemon);
}

} // namespace

Result<> run_system_daemon() {
    const std::string directory = runtime_directory(Environment::current());
    const auto lock = claim_directory(directory);
    if (!lock)
        return fail(lock.error());
    auto loop = EventLoop::create();
    auto listener = listening_socket(directory);
    if (!loop || !listener)
        return fail(loop ? listener.error() : loop.error());

    Daemon daemon(std::move(*loop), directory);
    const auto signals = handle_signals(daemon);
    hand_back_all(power_records(directory));
    if (const auto following = daemon.inventory.follow_hotplug(daemon.loop); !following)
        log_message(LOG_WARNING, following.error().message);
    prepare(daemon);
    daemon.leases.restore();
    connect_to_bus(daemon);
    const std::array features{start_jobs(daemon),  start_isolation(daemon),  start_switching(daemon),
                              start_wakes(daemon), start_switcheroo(daemon), start_manager(daemon)};
    daemon.server.serve(std::move(*listener), std::nullopt);
    sd_notify(0, "READY=1");
    return run_loop(daemon);
}

Result<> run_embedded_daemon() {
    if (sd_is_socket(STDIN_FILENO, AF_UNIX, SOCK_SEQPACKET, 1) <= 0)
        return fail("--embedded is for gpurun, which starts it when a job needs it");
    auto loop = EventLoop::create();
    if (!loop)
        return fail(loop.error());
    Daemon daemon(std::move(*loop), "");
    const auto signals = handle_signals(daemon);
    prepare(daemon);
    const auto jobs = start_jobs(daemon);
    daemon.server.serve(UniqueFd(STDIN_FILENO), geteuid());
    return run_loop(daemon);
}

} // namespace gpurun
