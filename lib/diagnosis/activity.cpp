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
    const auto hide = [&](auto& process, uid_t owner) {
        constexpr uid_t first_person = 1000;
        const bool hidden = viewer != 0 && owner != viewer && owner >= first_person;
        if (hidden) {
            process.name.clear();
            process.pid = 0;
            process.uid = first_person;
        }
        return hidden;
    };
    for (Holder& holder : activity.holders)
        hide(holder, holder.uid);
    for (Launch& launch : activity.launches)
        hide(launch, launch.uid);
    for (Wake& wake : activity.wakes)
        if (wake.uid && hide(wake, *wake.uid))
            wake.parent.clear();
}

std::string name_process(std::string_view name, pid_t pid) {
    return name.empty() ? "another user's program" : fmt::format("{} ({})", name, pid);
}

std::string name_waker(const Wake& wake) {
    if (wake.by == Wake::By::kernel)
        return "the kernel";
    if (wake.by == Wake::By::daemon)
        return "gpurund, for a launch";
    if (wake.pid == 0)
        return name_process("", 0);
    return wake.parent.empty() ? wake.name : fmt::format("{}, started by {}", wake.name, wake.parent);
}

} // namespace gpurun
