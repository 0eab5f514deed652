#include "daemon/core/daemon.h"

#include "base/files.h"

namespace gpurun {
namespace {

std::string state_directory(const std::string& runtime_directory, std::string_view name, mode_t mode) {
    if (runtime_directory.empty())
        return "";
    std::string directory = formatted("{}/{}", runtime_directory, name);
    std::ignore = make_directories(directory, mode); // Whatever is written there reports the failure.
    return directory;
}

} // namespace

std::string power_records(const std::string& runtime_directory) {
    return state_directory(runtime_directory, "power", 0755);
}

Daemon::Daemon(EventLoop event_loop, std::string directory)
    : loop(std::move(event_loop)), runtime_directory(std::move(directory)), inventory(runtime_directory),
      power(loop, inventory, settings, power_records(runtime_directory)), drivers(loop, inventory),
      leases(loop, power, state_directory(runtime_directory, "leases", 0700)), server(loop) {
    if (embedded())
        drivers.bring_up = [](const DriverLoader::Done& done) {
            done(fail("only the system daemon loads drivers"));
        };
}

Strings Daemon::reload_settings() {
    settings = load_settings(Environment::current(),
                             embedded() ? SettingsScope::system_and_user : SettingsScope::system);
    for (const std::string& warning : settings.warnings)
        log_message(LOG_WARNING, warning);
    settings_changed.notify();
    return settings.warnings;
}

} // namespace gpurun
