#pragma once

#include "base/json.h"
#include "base/text.h"

#include <memory>

namespace gpurun {

// The directory that umockdev shows in place of /sys, /dev and parts of /proc. Paths are as programs see
// them.
class Testbed {
public:
    Testbed();

    const std::string& root() const { return root_; }
    // These throw for a path that would leave the testbed, since machine files come with bug reports.
    void make_directory(const std::string& path) const;
    void write(const std::string& path, std::string_view content) const;
    void link(const std::string& path, const std::string& target) const;

    // Tells udev's listeners of a device. `device` is its path below /sys.
    void send_uevent(std::string_view action, std::string_view device, std::string_view subsystem) const;

private:
    std::shared_ptr<void> handle_;
    std::string root_;
};

} // namespace gpurun
