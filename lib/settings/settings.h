#pragma once

#include "base/environment.h"
#include "units/units.h"

namespace gpurun {

enum class Warm { automatic, always, never };

// config.toml, described in docs/settings.md. A value that is broken there keeps what it had before.
struct Settings {
    struct Power {
        Duration wake_grace = std::chrono::seconds(10);
        bool switch_off = false;
    } power;
    struct Jobs {
        Warm warm = Warm::automatic;
        Duration warm_time = std::chrono::seconds(60);
        Duration straggler_grace = std::chrono::seconds(10);
    } jobs;
    struct Learning {
        bool enabled = true;
        Duration interval = std::chrono::seconds(15);
        Duration sustained = std::chrono::seconds(60);
        Duration expiry = std::chrono::days(30);
    } learning;

    Strings warnings; // "FILE:LINE: cause"
};

enum class SettingsScope { system, system_and_user };

// The directories that hold config.toml and rules.d, the system's first.
Strings settings_directories(const Environment& environment,
                             SettingsScope scope = SettingsScope::system_and_user);

Settings load_settings(const Environment& environment, SettingsScope scope = SettingsScope::system_and_user);

} // namespace gpurun
