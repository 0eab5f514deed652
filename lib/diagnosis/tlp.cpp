#include "diagnosis/tlp.h"

#include <algorithm>

namespace gpurun {
namespace {

constexpr const char* tlp_main_file = "/etc/tlp.conf";

bool concerns_sleep(std::string_view line) {
    return line.contains('=') && (line.starts_with("RUNTIME_PM_") || line.starts_with("TLP_ENABLE") ||
                                  line.starts_with("SOUND_POWER_SAVE_ON_"));
}

} // namespace

std::string TlpSettings::Setting::describe() const {
    return formatted("{}={} in {}", name, shell_quote(join(values, " ")), file);
}

TlpSettings TlpSettings::read(SystemReader& system) {
    Strings files = system.entries("/etc/tlp.d", "*.conf");
    files.insert(files.begin(), "/usr/share/tlp/defaults.conf");
    files.emplace_back(tlp_main_file);
    TlpSettings tlp;
    for (const ConfigLine& line : system.config_lines(files, concerns_sleep)) {
        const std::string_view text = line.text;
        const size_t equals = text.find('=');
        const bool appends = text[equals - 1] == '+';
        std::string name(trim(text.substr(0, appends ? equals - 1 : equals)));
        if (const size_t old_word = name.find("BLACKLIST"); old_word != std::string::npos)
            name.replace(old_word, std::string::npos, "DENYLIST");
        Setting& setting = tlp.settings_[name];
        setting = {name, appends ? setting.values : Strings{}, line.file};
        for (const std::string_view value : split(text.substr(equals + 1), "\"' \t"))
            setting.values.push_back(lowercase(value));
        if (!appends && line.file == tlp_main_file)
            tlp.set_in_main_file_.push_back(name);
    }
    return tlp.listing("TLP_ENABLE", "0") != nullptr ? TlpSettings() : tlp;
}

const TlpSettings::Setting* TlpSettings::forcing_on(const std::string& address,
                                                    const std::string& driver) const {
    const std::string device = tlp_address(address);
    if (listing("RUNTIME_PM_ENABLE", device) != nullptr)
        return nullptr;
    if (const Setting* always = listing("RUNTIME_PM_DISABLE", device))
        return always;
    if (listing("RUNTIME_PM_DENYLIST", device) != nullptr ||
        listing("RUNTIME_PM_DRIVER_DENYLIST", driver) != nullptr)
        return nullptr;
    return for_any_power_source("RUNTIME_PM_ON_", "on");
}

const TlpSettings::Setting* TlpSettings::stopping_sound_power_save() const {
    return for_any_power_source("SOUND_POWER_SAVE_ON_", "0");
}

bool TlpSettings::overrides(const std::string& name) const {
    return std::ranges::contains(set_in_main_file_, name);
}

const TlpSettings::Setting* TlpSettings::listing(const std::string& name, const std::string& value) const {
    const auto found = settings_.find(name);
    return found != settings_.end() && std::ranges::contains(found->second.values, value) ? &found->second
                                                                                          : nullptr;
}

// Later releases speak of profiles instead.
const TlpSettings::Setting* TlpSettings::for_any_power_source(const std::string& prefix,
                                                              const std::string& value) const {
    for (const char* source : {"AC", "BAT", "PRF", "BAL", "SAV"})
        if (const Setting* setting = listing(prefix + source, value))
            return setting;
    return nullptr;
}

std::string tlp_address(const std::string& address) {
    return address.starts_with("0000:") ? address.substr(5) : address;
}

} // namespace gpurun
