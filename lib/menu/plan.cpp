#include "menu/plan.h"

#include "base/files.h"
#include "base/paths.h"
#include "cache/cached_decision.h"
#include "desktop_entry/exec.h"
#include "machine/discover.h"
#include "menu/applications.h"
#include "menu/routing.h"
#include "rules/rule_set.h"
#include "settings/settings.h"

namespace gpurun {
namespace {

bool may_have_integrated_gpu() {
    const std::vector<Gpu> gpus = discover_gpus().gpus;
    return gpus.empty() || std::ranges::contains(gpus, GpuKind::integrated, &Gpu::kind);
}

class MenuPlanner {
public:
    explicit MenuPlanner(const MenuPlaces& places)
        : places_(places), rules_(RuleSet::load(places.environment)),
          router_(places.menu + "/bin", may_have_integrated_gpu()) {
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
    static Strings command_of(const DesktopEntry& entry) {
        return without_field_codes(split_exec(entry.value("Exec")).value_or(Strings{}));
    }

    // Rules tell this without inspection, which would be too slow for a whole menu.
    bool is_host(const std::string& id, const DesktopEntry& entry) const {
        Identity identity{.paths = command_of(entry),
                          .desktop_ids = {id},
                          .desktop_categories = entry.list("Categories"),
                          .flatpak_id = entry.value("X-Flatpak")};
        identity.paths.resize(1);
        const Rule* rule = rules_.find({.identity = identity, .needs_discrete = true});
        return rule != nullptr && rule->target == Target::host;
    }

    // Whether gpurun, at the launch, will find the entry's GPU preference or a rule that outranks it.
    // Steam's is left to the desktop: it is what puts the games on the discrete GPU.
    bool takes_over_preference(const DesktopEntry& entry) const {
        const std::string directory = entry.value("Path");
        const Command command{command_of(entry), directory.starts_with('/') ? directory : "/", environment_};
        // A field code inside a word makes an argument that cannot be foreseen.
        const auto varies = [](const std::string& word) { return word.size() > 2 && word.contains('%'); };
        if (command.argv.empty() || std::ranges::any_of(split_exec(entry.value("Exec")).value(), varies))
            return false;
        const Basis basis = decide_for_launch(command).basis;
        return basis <= Basis::desktop_entry && basis != Basis::host;
    }

    Result<> route(const std::string& id, const Applications::File& file, DesktopEntry& entry) {
        if (file.data_directory == places_.data_home)
            return fail("it is the user's own");
        if (entry.flag("DBusActivatable") && is_host(id, entry))
            return fail("it starts other programs, so it gets no steering");
        const bool preference_taken_over = entry.prefers_discrete_gpu() && takes_over_preference(entry);
        const bool activation_routed = entry.flag("DBusActivatable") && route_activation(id);
        if (const auto routed = router_.route_application(entry, id); !routed)
            return activation_routed ? Result<>() : routed;

        // The desktop would act on these keys by setting variables, which outrank every rule.
        if (preference_taken_over) {
            entry.remove("PrefersNonDefaultGPU");
            entry.remove("X-KDE-RunOnDiscreteGpu");
        }
        entry.set("X-Gpurun-Source", file.path());
        plan_.files[file.relative] = entry.serialize();
        return {};
    }

    // Searches and notifications start such an application over the bus, whatever its entry says.
    bool route_activation(const std::string& id) {
        const std::string relative = formatted("dbus-1/services/{}.service", id);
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
    RuleSet rules_;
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
