#include "diagnosis/activity.h"

namespace gpurun {

NLOHMANN_JSON_SERIALIZE_ENUM(Wake::By, {{Wake::By::process, "process"},
                                        {Wake::By::kernel, "kernel"},
                                        {Wake::By::daemon, "daemon"}})

void to_json(Json& json, const Wake& wake) {
    json = {{"serial", wake.serial}, {"gpu", wake.gpu},   {"age_ms", wake.age_ms}, {"by", wake.by},
            {"pid", wake.pid},       {"name", wake.name}, {"parent", wake.parent}};
}

void from_json(const Json& json, Wake& wake) {
    wake = {.serial = json.value("serial", uint64_t{0}),
            .gpu = json.at("gpu"),
            .age_ms = json.at("age_ms"),
            .by = json.value("by", Wake::By::process),
            .pid = json.value("pid", 0),
            .name = json.at("name"),
            .parent = json.value("parent", "")};
}

void hide_other_users(Activity& activity, uid_t viewer) {
    if (viewer == 0)
        return;
    const auto is_private = [&](uid_t owner) {
        constexpr uid_t first_person = 1000;
        return owner != viewer && owner >= first_person;
    };
    for (Holder& holder : activity.holders)
        if (is_private(holder.uid))
            holder.name.clear();
    for (LeasedProgram& launch : activity.launches)
        if (is_private(launch.uid))
            launch.name.clear();
    for (Wake& wake : activity.wakes)
        if (!wake.uid || is_private(*wake.uid))
            wake.name = wake.parent = "";
}

std::string name_process(std::string_view name, pid_t pid) {
    return formatted("{} ({})", name.empty() ? "another user's program" : name, pid);
}

std::string name_waker(const Wake& wake) {
    if (wake.by == Wake::By::kernel)
        return "the kernel";
    if (wake.by == Wake::By::daemon)
        return "gpurund, for a launch";
    if (wake.name.empty())
        return "a program that only root may see";
    return wake.parent.empty() ? wake.name : formatted("{}, started by {}", wake.name, wake.parent);
}

} // namespace gpurun
