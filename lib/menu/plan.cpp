#include "menu/plan.h"

#include "base/files.h"
#include "base/paths.h"
#include "cache/cached_decision.h"
#include "desktop_entry/exec.h"
#include "menu/applications.h"
#include "menu/routing.h"
#include "settings/settings.h"

namespace gpurun {
namespace {

class MenuPlanner {
public:
    explicit MenuPlanner(const MenuPlaces& places) : places_(places), router_(places.menu + "/bin") {
        // Decisions must not differ with who refreshes the menu, and their cache is to go when the menu does.
        environment_ = places.environment;
        environment_.set("XDG_DATA_DIRS", join(places.sources, ":"));
        environment_.set("XDG_CACHE_HOME", places.menu + "/cache");
    }

    void add(const std::string& id, const Applications::File& file) {
        const auto text = read_file(file.path(), DesktopEntry::size_limit);
        DesktopEntry entry(text.value_or(""));
        if (text && (entry.value("Type") != "Application" || entry.flag("Hidden")))
            return;
        if (const auto routed = text ? route(id, file, entry) : fail(text.error()))
            ++plan_.routed;
        else
            plan_.left_alone[id] = routed.error().message;
    }

    MenuPlan finish() {
        plan_.script_names = router_.script_names();
        return std::move(plan_);
    }

private:
    // gpurun decides at each launch, so rules and history apply at once. Only two keys need a look ahead.
    Decision look_ahead(const DesktopEntry& entry) const {
        const Strings argv = without_field_codes(split_exec(entry.value("Exec")).value_or(Strings{}));
        if (argv.empty() || !(entry.flag("DBusActivatable") || entry.prefers_discrete_gpu()))
            return {};
        const std::string directory = entry.value("Path");
        return decide_for_launch({argv, directory.starts_with('/') ? directory : "/", environment_});
    }

    Result<> route(const std::string& id, const Applications::File& file, DesktopEntry& entry) {
        if (file.data_directory == places_.data_home)
            return fail("it is the user's own");
        const Decision decision = look_ahead(entry);
        if (entry.flag("DBusActivatable") && decision.host)
            return fail("it starts other programs, so it gets no steering");
        const bool activation_routed = entry.flag("DBusActivatable") && route_activation(id);
        if (const auto routed = router_.route_application(entry, id); !routed)
            return activation_routed ? Result<>() : routed;

        // The desktop would act on these keys by setting variables, which count as the user's choice and
        // outrank every rule. gpurun reads the keys from the original, if it finds the way there.
        // Steam keeps them unless a rule says otherwise: they are what puts its games on the discrete GPU.
        if (decision.basis <= Basis::desktop_entry && decision.basis != Basis::host) {
            entry.remove("PrefersNonDefaultGPU");
            entry.remove("X-KDE-RunOnDiscreteGpu");
        }
        entry.set("X-Gpurun-Source", file.path());
        plan_.files[file.relative] = entry.serialize();
        return {};
    }

    // Searches and notifications start such an application over the bus, whatever its entry says.
    bool route_activation(const std::string& id) {
        const std::string relative = fmt::format("dbus-1/services/{}.service", id);
        for (const std::string& source : places_.sources) {
            if (const auto text = read_file(source + "/" + relative, DesktopEntry::size_limit)) {
                DesktopEntry service(*text);
                return router_.route_service(service) &&
                       plan_.files.emplace(relative, service.serialize()).second;
            }
        }
        return false;
    }

    const MenuPlaces& places_;
    Environment environment_;
    Router router_;
    MenuPlan plan_;
};

} // namespace

MenuPlan plan_menu(const MenuPlaces& places) {
    const Applications applications = find_applications(places);
    MenuPlanner planner(places);
    for (const auto& [name, file] : applications.by_id)
        planner.add(name.substr(0, name.rfind('.')), file);
    MenuPlan plan = planner.finish();
    plan.files["applications/mimeinfo.cache"] = merged_mime_cache(places, applications);

    plan.watched = applications.directories;
    for (const std::string& source : places.sources)
        plan.watched.push_back(source + "/dbus-1/services");
    for (const std::string& settings : settings_directories(places.environment))
        plan.watched.push_back(settings + "/rules.d");
    plan.watched.push_back(sibling_program("gpurunctl"));
    return plan;
}

} // namespace gpurun
