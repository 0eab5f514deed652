#pragma once

#include "base/result.h"
#include "desktop_entry/desktop_entry.h"

#include <set>

namespace gpurun {

// Rewrites key files so that what they start goes through the launch script. Does no I/O.
class Router {
public:
    // `scripts` is the directory with the launch script.
    Router(std::string scripts, bool offers_integrated)
        : scripts_(std::move(scripts)), offers_integrated_(offers_integrated) {}

    // Routes the entry and its actions, and adds an action for the integrated GPU. `id` is without
    // ".desktop". The error is the reason to leave the entry alone.
    Result<> route_application(DesktopEntry& entry, const std::string& id);
    // The same for a D-Bus activation file.
    Result<> route_service(DesktopEntry& service);

    // The names by which the rewritten files call the launch script. Each is a program's own, because docks,
    // menu searches and start-up notifications go by the base name of the first word.
    const std::set<std::string>& script_names() const { return script_names_; }

private:
    Result<std::string> routed(const std::string& exec, std::string_view option = "");
    void route_actions(DesktopEntry& entry, const std::string& id);

    std::string scripts_;
    bool offers_integrated_;
    std::set<std::string> script_names_;
};

inline constexpr std::string_view launch_script_name = "launch";

} // namespace gpurun
