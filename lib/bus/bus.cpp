#include "bus/bus.h"

namespace gpurun {
namespace {

struct Authorization {
    BusMessage call;
    std::string action;
    std::function<void()> allowed;
};

int on_polkit_answer(sd_bus_message* answer, void* userdata, sd_bus_error* /*error*/) {
    const auto& pending = *static_cast<Authorization*>(userdata);
    int authorized = 0;
    if (sd_bus_message_is_method_error(answer, nullptr) == 0 &&
        sd_bus_message_enter_container(answer, 'r', "bba{ss}") > 0)
        sd_bus_message_read(answer, "b", &authorized);
    if (authorized == 0)
        reply_error(pending.call.get(), {"this needs root, or polkit's leave for " + pending.action, EACCES});
    else
        pending.allowed();
    return 0;
}

} // namespace

BusMessage keep(sd_bus_message* message) {
    return {sd_bus_message_ref(message), sd_bus_message_unref};
}

Result<Caller> caller_of(sd_bus_message* call) {
    Handle<sd_bus_creds, sd_bus_creds_unref> credentials;
    Caller caller{};
    int status = sd_bus_query_sender_creds(call, SD_BUS_CREDS_EUID | SD_BUS_CREDS_PID, Out(credentials));
    if (status >= 0)
        status = sd_bus_creds_get_euid(credentials.get(), &caller.uid);
    if (status >= 0)
        status = sd_bus_creds_get_pid(credentials.get(), &caller.pid);
    if (status < 0)
        return fail_errno(-status, "cannot identify the caller");
    return caller;
}

int append_strings(sd_bus_message* message, const Strings& strings) {
    int status = sd_bus_message_open_container(message, 'a', "s");
    for (const std::string& text : strings)
        if (status >= 0)
            status = sd_bus_message_append(message, "s", text.c_str());
    return status < 0 ? status : sd_bus_message_close_container(message);
}

Result<Strings> read_strings(sd_bus_message* message) {
    constexpr size_t limit = size_t{128} << 10;
    Strings strings;
    size_t size = 0;
    const char* text = nullptr;
    sd_bus_message_enter_container(message, 'a', "s");
    while (sd_bus_message_read(message, "s", &text) > 0) {
        size += std::strlen(text) + sizeof(char*);
        if (size > limit)
            return fail(Error{formatted("a list of strings may take at most {} bytes", limit), EINVAL});
        strings.emplace_back(text);
    }
    sd_bus_message_exit_container(message);
    return strings;
}

int reply_error(sd_bus_message* call, const Error& error) {
    if (error.code == EDQUOT)
        return sd_bus_reply_method_errorf(call, SD_BUS_ERROR_LIMITS_EXCEEDED, "%s", error.message.c_str());
    if (error.code == 0)
        return sd_bus_reply_method_errorf(call, SD_BUS_ERROR_FAILED, "%s", error.message.c_str());
    return sd_bus_reply_method_errnof(call, error.code, "%s", error.message.c_str());
}

Result<> when_authorized(sd_bus_message* call, const char* action, std::function<void()> allowed) {
    if (const auto caller = caller_of(call); caller && (caller->uid == 0 || caller->uid == geteuid())) {
        allowed();
        return {};
    }
    auto pending = std::make_unique<Authorization>(Authorization{keep(call), action, std::move(allowed)});
    const uint32_t may_prompt = sd_bus_message_get_allow_interactive_authorization(call) > 0 ? 1 : 0;
    Slot slot;
    const int status = sd_bus_call_method_async(
        sd_bus_message_get_bus(call), Out(slot), "org.freedesktop.PolicyKit1",
        "/org/freedesktop/PolicyKit1/Authority", "org.freedesktop.PolicyKit1.Authority", "CheckAuthorization",
        on_polkit_answer, pending.get(), "(sa{sv})sa{ss}us", "system-bus-name", 1, "name", "s",
        sd_bus_message_get_sender(call), action, 0, may_prompt, "");
    if (status < 0)
        return fail_errno(-status, "cannot ask polkit");
    // The bus owns the slot from here on, and the slot the pending call.
    sd_bus_slot_set_userdata(slot.get(), pending.release());
    sd_bus_slot_set_destroy_callback(slot.get(),
                                     [](void* owned) { delete static_cast<Authorization*>(owned); });
    sd_bus_slot_set_floating(slot.get(), 1);
    return {};
}

} // namespace gpurun
