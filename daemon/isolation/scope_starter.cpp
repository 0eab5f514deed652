#include "daemon/isolation/scope_starter.h"

#include "base/process.h"

namespace gpurun {
namespace {

constexpr const char* systemd_name = "org.freedesktop.systemd1";
constexpr const char* systemd_path = "/org/freedesktop/systemd1";
constexpr const char* systemd_manager = "org.freedesktop.systemd1.Manager";

// Like sd-bus, gives a negative errno value on failure.
int append_scope(sd_bus_message* call, const std::string& unit, const IsolatedScope& scope) {
    int status = 0;
    const auto check = [&](int result) { status = std::min(status, result); };
    const auto property = [&](const char* name, const char* type, auto... values) {
        check(sd_bus_message_append(call, "(sv)", name, type, values...));
    };
    check(sd_bus_message_append(call, "ss", unit.c_str(), "fail"));
    check(sd_bus_message_open_container(call, 'a', "(sv)"));
    property("Description", "s", "Program limited to the GPUs it was given");
    property("PIDs", "au", 1, uint32_t(scope.pid));
    property("Slice", "s", scope.place.slice.c_str());
    property("PartOf", "as", 1, scope.place.part_of.c_str());
    property("CollectMode", "s", "inactive-or-failed");
    property("TasksMax", "t", UINT64_MAX); // As in a session: the slice has the limit.
    property("DevicePolicy", "s", "strict");

    check(sd_bus_message_open_container(call, 'r', "sv"));
    check(sd_bus_message_append(call, "s", "DeviceAllow"));
    check(sd_bus_message_open_container(call, 'v', "a(ss)"));
    check(sd_bus_message_open_container(call, 'a', "(ss)"));
    for (const std::string& device : scope.allowed_devices)
        check(sd_bus_message_append(call, "(ss)", device.c_str(), "rwm"));
    for (int open_containers = 4; open_containers > 0; --open_containers)
        check(sd_bus_message_close_container(call));
    check(sd_bus_message_append(call, "a(sa(sv))", 0));
    return status;
}

} // namespace

Result<> ScopeStarter::start(const IsolatedScope& scope, Done done) {
    unit_ = formatted("{}{}-{:x}.scope", scope_prefix, scope.pid, Clock::now().time_since_epoch().count());
    Handle<sd_bus_message, sd_bus_message_unref> call;
    int status = sd_bus_message_new_method_call(bus_, Out(call), systemd_name, systemd_path, systemd_manager,
                                                "StartTransientUnit");
    if (status >= 0)
        status = append_scope(call.get(), unit_, scope);
    if (status >= 0)
        status = sd_bus_match_signal_async(bus_, Out(jobs_), systemd_name, systemd_path, systemd_manager,
                                           "JobRemoved", on_job_removed, nullptr, this);
    if (status >= 0)
        status = sd_bus_call_async(bus_, Out(call_), call.get(), on_reply, this, 0);
    if (status < 0) {
        jobs_.reset();
        return fail_errno(-status, "cannot ask systemd for a scope");
    }
    done_ = std::move(done);
    return {};
}

int ScopeStarter::on_reply(sd_bus_message* reply, void* self, sd_bus_error* /*unused*/) {
    if (const sd_bus_error* error = sd_bus_message_get_error(reply))
        static_cast<ScopeStarter*>(self)->finish(
            fail("systemd made no scope: {}", error->message != nullptr ? error->message : error->name));
    return 0;
}

int ScopeStarter::on_job_removed(sd_bus_message* signal, void* self, sd_bus_error* /*unused*/) {
    auto* starter = static_cast<ScopeStarter*>(self);
    const char* unit = nullptr;
    const char* outcome = nullptr;
    if (sd_bus_message_read(signal, "uoss", nullptr, nullptr, &unit, &outcome) < 0 || unit != starter->unit_)
        return 0;
    starter->finish(outcome == std::string_view("done") ? Result<>()
                                                        : fail("{} did not start: {}", unit, outcome));
    return 0;
}

void ScopeStarter::finish(const Result<>& result) {
    call_.reset();
    jobs_.reset();
    std::exchange(done_, nullptr)(result);
}

} // namespace gpurun
