#include "settings/settings.h"

#include "base/paths.h"
#include "settings/config_file.h"

#include <algorithm>
#include <variant>

namespace gpurun {
namespace {

// The time between repeats of something, which would spin at zero.
struct Period {
    Duration* value;
};

struct Setting {
    std::string_view section;
    std::string_view key;
    std::variant<bool*, Duration*, Period, Warm*> value;
};

std::vector<Setting> settings_of(Settings& settings) {
    return {
        {"power", "wake_grace", &settings.power.wake_grace},
        {"power", "switch_off", &settings.power.switch_off},
        {"jobs", "warm", &settings.jobs.warm},
        {"jobs", "warm_time", &settings.jobs.warm_time},
        {"jobs", "straggler_grace", &settings.jobs.straggler_grace},
        {"learning", "enabled", &settings.learning.enabled},
        {"learning", "interval", Period{&settings.learning.interval}},
        {"learning", "sustained", &settings.learning.sustained},
        {"learning", "expiry", &settings.learning.expiry},
    };
}

Result<> assign(bool* setting, const Json& value) {
    return store(*setting, parse_boolean(value));
}

Result<> assign(Warm* setting, const Json& value) {
    return store(*setting,
                 parse_choice<Warm>(value, std::array<std::string_view, 3>{"auto", "always", "never"}));
}

Result<> assign(Duration* setting, const Json& value) {
    return store(*setting, parse_duration(value.is_string() ? value.get<std::string>() : dump_json(value)));
}

Result<> assign(Period setting, const Json& value) {
    constexpr Duration shortest{10};
    Duration period{};
    if (auto parsed = assign(&period, value); !parsed)
        return parsed;
    if (period < shortest)
        return fail("{} is shorter than the limit of {}", dump_json(value), format_duration(shortest));
    *setting.value = period;
    return {};
}

void apply_section(const std::vector<Setting>& known, const TomlSection& section, ConfigFile& file) {
    Strings keys;
    for (const Setting& setting : known)
        if (setting.section == section.name)
            keys.emplace_back(setting.key);
    if (keys.empty()) {
        file.warn(
            section.line,
            section.name.starts_with("rule")
                ? "rules belong in a file under rules.d/"
                : formatted("unknown section [{}]; there are [power], [jobs] and [learning]", section.name));
        return;
    }
    for (const TomlEntry& entry : section.entries) {
        const auto setting = std::ranges::find_if(known, [&](const Setting& each) {
            return each.section == section.name && each.key == entry.key;
        });
        if (setting == known.end())
            file.warn(entry.line, formatted("unknown key \"{}\"; [{}] has {}", entry.key, section.name,
                                            join(keys, ", ")));
        else if (const auto assigned =
                     std::visit([&](auto value) { return assign(value, entry.value); }, setting->value);
                 !assigned)
            file.warn(entry.line, formatted("{}: {}", entry.key, assigned.error().message));
    }
}

} // namespace

Strings settings_directories(const Environment& environment, SettingsScope scope) {
    Strings directories{system_config_directory(environment)};
    if (const std::string home = config_home(environment);
        scope == SettingsScope::system_and_user && !home.empty())
        directories.push_back(home + "/gpurun");
    return directories;
}

Settings load_settings(const Environment& environment, SettingsScope scope) {
    Settings settings;
    const std::vector<Setting> known = settings_of(settings);
    for (const std::string& directory : settings_directories(environment, scope)) {
        ConfigFile file = read_config_file(directory + "/config.toml");
        for (const TomlSection& section : file.sections)
            apply_section(known, section, file);
        std::ranges::move(file.warnings, std::back_inserter(settings.warnings));
    }
    return settings;
}

} // namespace gpurun
