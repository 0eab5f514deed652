#include "daemon/core/power_control.h"

#include "base/files.h"
#include "daemon/core/log.h"

#include <fcntl.h>

namespace gpurun {
namespace {

std::string power_file(const std::string& address, std::string_view name) {
    return formatted("/sys/bus/pci/devices/{}/power/{}", address, name);
}

} // namespace

Result<> force_on(const std::string& records, const std::string& address) {
    if (read_attribute(power_file(address, "control")) != "auto")
        return {};
    const std::string record = records + "/" + address;
    if (!UniqueFd(open(record.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0644)))
        return fail_errno(errno, "cannot write {}", record);
    if (auto written = write_attribute(power_file(address, "control"), "on\n"); !written)
        return written;
    // The write succeeds even when the resume fails.
    if (read_attribute(power_file(address, "runtime_status")) == "error")
        return fail("{} failed to wake; the kernel's log says why", address);
    return {};
}

Result<> hand_back(const std::string& records, const std::string& address) {
    const std::string record = records + "/" + address;
    if (!path_exists(record))
        return {};
    const auto written = write_attribute(power_file(address, "control"), "auto\n");
    if (!written && written.error().code != ENOENT && written.error().code != ENODEV)
        return fail(written.error());
    unlink(record.c_str());
    return {};
}

void hand_back_all(const std::string& records) {
    for (const std::string& address : list_directory(records))
        if (const auto result = hand_back(records, address); !result)
            log_message(LOG_ERR, result.error().message, {"GPURUN_GPU=" + address});
}

} // namespace gpurun
