#pragma once

#include "diagnosis/system_reader.h"

#include <optional>

namespace gpurun {

// What TLP is set to do to PCI devices and sound cards. It applies that at every change of power source.
class TlpSettings {
public:
    struct Setting {
        std::string name;
        Strings values;
        std::string file;

        // "RUNTIME_PM_ON_AC=on in /etc/tlp.conf"
        std::string describe() const;
    };

    static TlpSettings read(SystemReader& system);

    // The setting through which TLP writes "on" to a device's power/control.
    const Setting* forcing_on(const std::string& address, const std::string& driver) const;
    const Setting* stopping_sound_power_save() const;
    // Whether /etc/tlp.conf, which is read last, would undo what a file in /etc/tlp.d adds to this list.
    bool overrides(const std::string& name) const;

private:
    const Setting* listing(const std::string& name, const std::string& value) const;
    const Setting* for_any_power_source(const std::string& prefix, const std::string& value) const;

    std::map<std::string, Setting> settings_;
    Strings set_in_main_file_;
};

// TLP leaves out the first PCI domain: 01:00.0.
std::string tlp_address(const std::string& address);

} // namespace gpurun
