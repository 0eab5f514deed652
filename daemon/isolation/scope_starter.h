#pragma once

#include "base/owners.h"
#include "isolation/scope.h"

#include <systemd/sd-bus.h>

#include <functional>

namespace gpurun {

struct IsolatedScope {
    pid_t pid = 0;
    ScopePlace place;
    Strings allowed_devices;
};

// Has the system's service manager move a process into a new scope, one at a time. A user's own manager would
// accept DeviceAllow= without enforcing it.
class ScopeStarter {
public:
    using Done = std::function<void(const Result<>&)>;

    explicit ScopeStarter(sd_bus* bus) : bus_(bus) {}
    ScopeStarter(const ScopeStarter&) = delete;

    bool busy() const { return bool(done_); }
    // Unless this fails, `done` is called later, when the process is in the scope or never will be.
    Result<> start(const IsolatedScope& scope, Done done);

private:
    static int on_reply(sd_bus_message* reply, void* self, sd_bus_error* unused);
    static int on_job_removed(sd_bus_message* signal, void* self, sd_bus_error* unused);
    void finish(const Result<>& result);

    sd_bus* bus_;
    std::string unit_;
    Done done_;
    Handle<sd_bus_slot, sd_bus_slot_unref> call_;
    Handle<sd_bus_slot, sd_bus_slot_unref> jobs_; // Only while busy: every job on the machine would wake us.
};

} // namespace gpurun
