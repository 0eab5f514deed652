#pragma once

#include "base/owners.h"
#include "base/result.h"
#include "base/text.h"

#include <systemd/sd-bus.h>

#include <functional>
#include <memory>

namespace gpurun {

using Slot = Handle<sd_bus_slot, sd_bus_slot_unref>;
// Shared, so that a callback can keep a call and answer it later.
using BusMessage = std::shared_ptr<sd_bus_message>;
BusMessage keep(sd_bus_message* message);

struct Caller {
    uid_t uid;
    pid_t pid;
};
// As the bus vouches for it, never as read from /proc.
Result<Caller> caller_of(sd_bus_message* call);

int append_strings(sd_bus_message* message, const Strings& strings);
Result<Strings> read_strings(sd_bus_message* message);

// Answers with the bus error that stands for error.code.
int reply_error(sd_bus_message* call, const Error& error);

// Runs `allowed` if the caller is root or polkit grants it `action`; otherwise refuses the call.
Result<> when_authorized(sd_bus_message* call, const char* action, std::function<void()> allowed);

} // namespace gpurun
