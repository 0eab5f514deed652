#include "tests/diagnosis/patient.h"

#include "base/files.h"

#include <filesystem>

namespace gpurun {

void Patient::remove(const std::string& path) const {
    ASSERT_GT(std::filesystem::remove_all(file(path)), 0U) << path;
}

void Patient::set(const std::string& address, const std::string& name, const std::string& value) const {
    const std::string path = formatted("/sys/bus/pci/devices/{}/{}", address, name);
    if (path_exists(file(path)))
        must(write_attribute(file(path), value + "\n"));
    else
        testbed.write(path, value + "\n");
}

void Patient::keep_awake(const std::string& address) const {
    set(address, "power/runtime_status", "active");
    set(address, "power_state", "D0");
}

void Patient::wait_for(const std::string& status, const std::string& address) const {
    ASSERT_TRUE(eventually([&] { return attribute(address, "power/runtime_status") == status; })) << status;
}

void Patient::set_runtime_d3(const std::string& status) const {
    testbed.write("/proc/driver/nvidia/gpus/" + card + "/power", "Runtime D3 status:    " + status + "\n");
}

void Patient::make_turing_without_runtime_d3() const {
    set(card, "device", "0x1f91");
    set_runtime_d3("Disabled by default");
    keep_awake();
}

void Patient::unbind() const {
    remove("/sys/bus/pci/devices/" + card + "/driver");
    remove("/sys/bus/pci/devices/" + card + "/drm");
    remove("/sys/class/drm/card1");
    remove("/sys/class/drm/renderD129");
    remove("/sys/module/nvidia");
    set(card, "power_state", "D0");
}

Background Patient::hold(const std::string& name, const Strings& nodes) const {
    if (!path_exists(path("programs/" + name)))
        link("programs/" + name, "/bin/sleep");
    std::string script = "exec \"$0\" 600";
    for (size_t i = 0; i < nodes.size(); ++i)
        script += formatted(" {}<{}", 3 + i, nodes[i]);
    Background holder = start({"sh", "-c", script, path("programs/" + name)});
    const auto renamed = [&] {
        return read_file(formatted("/proc/{}/comm", holder.pid())).value_or("") == name.substr(0, 15) + "\n";
    };
    EXPECT_TRUE(eventually(renamed)) << holder.output();
    return holder;
}

Json Patient::faults() const {
    Json faults = Json::array();
    const Json report = run_json({"gpurunctl", "doctor", "--json"});
    for (const Json& finding : report.at("findings"))
        if (finding.at("id") != "no-daemon")
            faults.push_back(finding);
    return faults;
}

Strings verdicts(const Json& findings) {
    Strings found;
    for (const Json& finding : findings)
        found.push_back(finding.value("id", "") + ": " + finding.value("effect", ""));
    return found;
}

std::string field(const Json& findings, const std::string& id, const std::string& name) {
    for (const Json& finding : findings)
        if (finding.at("id") == id)
            return finding.at(name);
    throw std::runtime_error(formatted("no {} among {}", id, dump_json(findings)));
}

} // namespace gpurun
