#include "menu/routing.h"

#include "base/files.h"
#include "desktop_entry/exec.h"
#include "policy/offload.h"

#include <algorithm>
#include <climits>

namespace gpurun {
namespace {

constexpr std::string_view integrated_action = "gpurun-integrated";

std::string action_group(std::string_view action) {
    return formatted("Desktop Action {}", action);
}

// KDE hands such a line to a shell, where a prefix would apply to its first part only.
bool needs_shell(const Strings& words) {
    const auto is_operator = [](const std::string& word) {
        return word == "&&" || word == "||" || word == "|" || word == ";";
    };
    return words.front().find('=') < words.front().find('/') || std::ranges::any_of(words, is_operator);
}

bool chooses_gpu(const std::string& word) {
    constexpr std::array launchers{"optirun", "primusrun", "prime-run", "pvkrun", "switcherooctl"};
    return std::ranges::contains(launchers, base_name(word)) ||
           !inherited_offload(Environment({word})).empty();
}

Result<> check_routable(const Strings& words) {
    const std::string& program = words.front();
    if (base_name(program) == "gpurun")
        return fail("it uses gpurun already");
    if (std::ranges::any_of(words, chooses_gpu))
        return fail("it chooses a GPU itself");
    if (base_name(program) == "gapplication")
        return fail("it only asks the bus to start the program");
    if (needs_shell(words))
        return fail("its Exec key needs a shell");
    if (program.empty() || program.starts_with('-') || program.contains('%'))
        return fail("its Exec key does not begin with a program");
    return {};
}

} // namespace

Result<std::string> Router::routed(const std::string& exec, std::string_view option) {
    const auto words = split_exec(exec);
    if (!words)
        return fail(words.error());
    if (const auto routable = check_routable(*words); !routable)
        return fail(routable.error());
    std::string name(base_name(words->front()));
    if (name.empty() || name.starts_with('.') || name.size() > NAME_MAX || quote_exec_argument(name) != name)
        name = launch_script_name;
    script_names_.insert(name);
    return formatted("{} {}{}", quote_exec_argument(scripts_ + "/" + name), option, exec);
}

void Router::route_actions(DesktopEntry& entry, const std::string& id) {
    for (const std::string& action : entry.list("Actions")) {
        const std::string group = action_group(action);
        if (const auto exec = routed(entry.value("Exec", group)))
            entry.set("Exec", *exec, group);
        else if (entry.flag("DBusActivatable") && entry.get("Name", group) && !entry.get("Exec", group))
            entry.set(
                "Exec",
                formatted("gapplication action {} {}", quote_exec_argument(id), quote_exec_argument(action)),
                group);
    }
}

Result<> Router::route_application(DesktopEntry& entry, const std::string& id) {
    if (entry.get("X-Gpurun-Source") || entry.get("Name", action_group(integrated_action)))
        return fail("it is a copy of a generated entry");
    // KWin grants these rights to the program that Exec names first.
    if (entry.get("X-KDE-Wayland-Interfaces") || entry.get("X-KDE-DBUS-Restricted-Interfaces"))
        return fail("KDE grants it privileges by its Exec key");
    const std::string original = entry.value("Exec");
    const auto exec = routed(original);
    if (!exec)
        return fail(exec.error());
    entry.set("Exec", *exec);
    route_actions(entry, id);

    // Menus hide an entry whose program is missing, which they can no longer tell from Exec.
    const std::string program = split_exec(original)->front();
    if (entry.value("TryExec").empty() && (program.starts_with('/') || !program.contains('/')))
        entry.set("TryExec", program);
    // Activation would bypass Exec, and lose the variables of the desktop's own GPU choice.
    if (entry.flag("DBusActivatable"))
        entry.set("DBusActivatable", "false");

    if (!offers_integrated_)
        return {};
    const std::string actions = entry.value("Actions");
    const bool terminated = actions.empty() || actions.ends_with(';');
    entry.set("Actions", formatted("{}{}{};", actions, terminated ? "" : ";", integrated_action));
    entry.set("Name", "Launch on the Integrated GPU", action_group(integrated_action));
    entry.set("Exec", *routed(original, "--integrated "), action_group(integrated_action));
    return {};
}

Result<> Router::route_service(DesktopEntry& service) {
    constexpr std::string_view group = "D-BUS Service";
    if (service.get("SystemdService", group))
        return fail("systemd starts it");
    const auto exec = routed(service.value("Exec", group));
    if (!exec)
        return fail(exec.error());
    service.set("Exec", *exec, group);
    return {};
}

} // namespace gpurun
