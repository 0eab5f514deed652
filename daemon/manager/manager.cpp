#include "daemon/manager/manager.h"

#include "base/version.h"
#include "daemon/manager/gpu_objects.h"
#include "daemon/manager/inspection.h"
#include "policy/choice.h"

namespace gpurun {
namespace {

constexpr size_t max_inspections_per_user = 32;

class Manager : public Feature {
public:
    explicit Manager(Daemon& daemon);

    Result<> get_gpu(sd_bus_message* call);
    Result<> inspect(sd_bus_message* call);
    Result<> acquire_lease(sd_bus_message* call);
    Result<> release_lease(sd_bus_message* call);
    Result<> list_leases(sd_bus_message* call);
    Result<> reload(sd_bus_message* call);
    Result<> prepare_for_sleep(sd_bus_message* signal);

    const Snapshot& machine() const { return daemon_.inventory.snapshot(); }

private:
    void answer_inspection(sd_bus_message* call, const Decision& decision) const;

    Daemon& daemon_;
    Slot object_manager_;
    Slot object_;
    Slot sleep_match_;
    std::optional<GpuObjects> gpus_;
    std::map<uid_t, size_t> inspections_;
};

Result<> Manager::get_gpu(sd_bus_message* call) {
    const char* id = "";
    sd_bus_message_read(call, "s", &id);
    const auto gpu = find_gpu(machine(), id);
    if (!gpu)
        return fail(Error{gpu.error().message, EINVAL});
    sd_bus_reply_method_return(call, "o", object_path(*gpu).c_str());
    return {};
}

void Manager::answer_inspection(sd_bus_message* call, const Decision& decision) const {
    Handle<sd_bus_message, sd_bus_message_unref> reply;
    sd_bus_message_new_method_return(call, Out(reply));
    sd_bus_message_append(reply.get(), "sbo", std::string(to_string(decision.verdict)).c_str(),
                          int{decision.compute}, object_path(choose_gpu(machine(), decision)).c_str());
    append_strings(reply.get(), decision.reasons);
    sd_bus_send(nullptr, reply.get(), nullptr);
}

Result<> Manager::inspect(sd_bus_message* call) {
    const auto caller = caller_of(call);
    const auto argv = read_strings(call);
    if (!caller || !argv)
        return fail(caller ? argv.error() : caller.error());
    const char* directory = "";
    sd_bus_message_read(call, "s", &directory);
    const auto environment = read_strings(call);
    if (!environment)
        return fail(environment.error());
    if (argv->empty())
        return fail(Error{"argv is empty", EINVAL});
    const uid_t uid = caller->uid;
    if (inspections_[uid] >= max_inspections_per_user)
        return fail_errno(EDQUOT, "user {} already has {} inspections under way", uid,
                          max_inspections_per_user);

    ++inspections_[uid];
    const auto decision = std::make_shared<Decision>();
    daemon_.loop.in_background(
        [uid, decision, command = Command{*argv, directory, Environment(*environment)}]() -> Result<> {
            auto decided = decide_as(uid, command);
            if (!decided)
                return fail(decided.error());
            *decision = std::move(*decided);
            return {};
        },
        [this, uid, decision, kept = keep(call)](const Result<>& result) {
            --inspections_[uid];
            if (result)
                answer_inspection(kept.get(), *decision);
            else
                reply_error(kept.get(), result.error());
        });
    return {};
}

Result<> Manager::acquire_lease(sd_bus_message* call) {
    const char* id = "";
    const char* program = "";
    sd_bus_message_read(call, "ss", &id, &program);
    const auto caller = caller_of(call);
    const auto gpu = *id == '\0' ? require_gpu(machine(), GpuKind::discrete) : require_gpu(machine(), id);
    if (!caller || !gpu)
        return fail(caller ? Error{gpu.error().message, EINVAL} : caller.error());
    const auto grant = daemon_.leases.acquire(**gpu, caller->uid, caller->pid, program);
    if (!grant)
        return fail(grant.error());
    sd_bus_reply_method_return(call, "th", grant->id, grant->descriptor.get());
    return {};
}

Result<> Manager::release_lease(sd_bus_message* call) {
    uint64_t id = 0;
    sd_bus_message_read(call, "t", &id);
    const Lease* lease = daemon_.leases.find(id);
    if (lease == nullptr)
        return fail(Error{formatted("there is no lease {}", id), EINVAL});
    const auto release = [this, id, kept = keep(call)] {
        daemon_.leases.end(id);
        sd_bus_reply_method_return(kept.get(), "");
    };
    if (const auto caller = caller_of(call); caller && caller->uid == lease->uid) {
        release();
        return {};
    }
    return when_authorized(call, "org.gpurun.release-lease", release);
}

Result<> Manager::list_leases(sd_bus_message* call) {
    const auto caller = caller_of(call);
    if (!caller)
        return fail(caller.error());
    Handle<sd_bus_message, sd_bus_message_unref> reply;
    sd_bus_message_new_method_return(call, Out(reply));
    sd_bus_message_open_container(reply.get(), 'a', "(touus)");
    for (const Lease& lease : daemon_.leases.list_for(caller->uid))
        sd_bus_message_append(reply.get(), "(touus)", lease.id,
                              object_path(machine().find(lease.gpu)).c_str(), lease.uid, lease.pid,
                              lease.program.c_str());
    sd_bus_message_close_container(reply.get());
    sd_bus_send(nullptr, reply.get(), nullptr);
    return {};
}

Result<> Manager::reload(sd_bus_message* call) {
    return when_authorized(call, "org.gpurun.reload", [this, kept = keep(call)] {
        const Strings warnings = daemon_.reload_settings();
        daemon_.inventory.refresh();
        if (warnings.empty())
            sd_bus_reply_method_return(kept.get(), "");
        else
            reply_error(kept.get(), {join(warnings, "; "), EINVAL});
    });
}

// Firmware can bring a card back, or take it away, while the machine sleeps.
Result<> Manager::prepare_for_sleep(sd_bus_message* signal) {
    int going_to_sleep = 1;
    sd_bus_message_read(signal, "b", &going_to_sleep);
    if (const auto sender = caller_of(signal); going_to_sleep == 0 && sender && sender->uid == 0) {
        daemon_.inventory.refresh();
        daemon_.resumed.notify();
    }
    return {};
}

template <Result<> (Manager::*Method)(sd_bus_message*)>
int method(sd_bus_message* call, void* manager, sd_bus_error* /*error*/) {
    if (const auto result = (static_cast<Manager*>(manager)->*Method)(call); !result)
        reply_error(call, result.error());
    return 1;
}

int get_property(sd_bus*, const char*, const char*, const char* property, sd_bus_message* reply,
                 void* manager, sd_bus_error*) {
    const Snapshot& machine = static_cast<Manager*>(manager)->machine();
    const std::string_view name = property;
    if (name == "Hybrid")
        return sd_bus_message_append(reply, "b", int{machine.hybrid()});
    if (name == "DefaultGpu")
        return sd_bus_message_append(reply, "o", object_path(machine.default_gpu()).c_str());
    if (name == "DiscreteGpu")
        return sd_bus_message_append(reply, "o", object_path(best_gpu(machine, GpuKind::discrete)).c_str());
    return sd_bus_message_append(reply, "s", std::string(version()).c_str());
}

const sd_bus_vtable manager_vtable[] = {
    SD_BUS_VTABLE_START(0),
    SD_BUS_PROPERTY("Version", "s", get_property, 0, SD_BUS_VTABLE_PROPERTY_CONST),
    SD_BUS_PROPERTY("Hybrid", "b", get_property, 0, SD_BUS_VTABLE_PROPERTY_EMITS_CHANGE),
    SD_BUS_PROPERTY("DefaultGpu", "o", get_property, 0, SD_BUS_VTABLE_PROPERTY_EMITS_CHANGE),
    SD_BUS_PROPERTY("DiscreteGpu", "o", get_property, 0, SD_BUS_VTABLE_PROPERTY_EMITS_CHANGE),
    SD_BUS_METHOD_WITH_ARGS("GetGpu", SD_BUS_ARGS("s", id), SD_BUS_RESULT("o", gpu),
                            method<&Manager::get_gpu>, SD_BUS_VTABLE_UNPRIVILEGED),
    SD_BUS_METHOD_WITH_ARGS("Inspect", SD_BUS_ARGS("as", argv, "s", directory, "as", environment),
                            SD_BUS_RESULT("s", verdict, "b", compute, "o", gpu, "as", reasons),
                            method<&Manager::inspect>, SD_BUS_VTABLE_UNPRIVILEGED),
    SD_BUS_METHOD_WITH_ARGS("AcquireLease", SD_BUS_ARGS("s", gpu, "s", program),
                            SD_BUS_RESULT("t", lease, "h", descriptor), method<&Manager::acquire_lease>,
                            SD_BUS_VTABLE_UNPRIVILEGED),
    SD_BUS_METHOD_WITH_ARGS("ReleaseLease", SD_BUS_ARGS("t", lease), SD_BUS_NO_RESULT,
                            method<&Manager::release_lease>, SD_BUS_VTABLE_UNPRIVILEGED),
    SD_BUS_METHOD_WITH_ARGS("ListLeases", SD_BUS_NO_ARGS, SD_BUS_RESULT("a(touus)", leases),
                            method<&Manager::list_leases>, SD_BUS_VTABLE_UNPRIVILEGED),
    SD_BUS_METHOD_WITH_ARGS("Reload", SD_BUS_NO_ARGS, SD_BUS_NO_RESULT, method<&Manager::reload>,
                            SD_BUS_VTABLE_UNPRIVILEGED),
    SD_BUS_VTABLE_END,
};

Manager::Manager(Daemon& daemon) : daemon_(daemon) {
    sd_bus* bus = daemon.bus.get();
    sd_bus_add_object_manager(bus, Out(object_manager_), manager_path);
    sd_bus_add_object_vtable(bus, Out(object_), manager_path, manager_interface, manager_vtable, this);
    sd_bus_match_signal(bus, Out(sleep_match_), "org.freedesktop.login1", "/org/freedesktop/login1",
                        "org.freedesktop.login1.Manager", "PrepareForSleep",
                        method<&Manager::prepare_for_sleep>, this);
    gpus_.emplace(daemon);
    daemon.inventory.changed.add([bus](const Snapshot&) {
        sd_bus_emit_properties_changed_strv(bus, manager_path, manager_interface, nullptr);
    });
    if (const int status = sd_bus_request_name(bus, manager_interface, 0); status < 0)
        log_message(LOG_WARNING, formatted("cannot own {} ({}); is its bus policy installed?",
                                           manager_interface, std::strerror(-status)));
}

} // namespace

std::unique_ptr<Feature> start_manager(Daemon& daemon) {
    return daemon.bus ? std::make_unique<Manager>(daemon) : nullptr;
}

} // namespace gpurun
