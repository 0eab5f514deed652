#include "menu/menu.h"

#include "base/files.h"
#include "base/process.h"
#include "menu/routing.h"
#include "menu/session.h"

#include <fcntl.h>
#include <sys/file.h>

#include <filesystem>

namespace gpurun {
namespace {

// Holds nothing if there is no menu.
UniqueFd lock_menu(const MenuPlaces& places) {
    UniqueFd directory(open(places.menu.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    TEMP_FAILURE_RETRY(flock(directory.get(), LOCK_EX));
    return directory;
}

// Notes the directories that it creates outside the menu, for the upkeep script to remove.
Result<> make_noted_directories(const MenuPlaces& places, const std::string& directory) {
    std::string created;
    for (std::string path = directory; !path_exists(path); path = parent_path(path))
        if (!path.starts_with(places.menu))
            created += path + "\n";
    if (auto made = make_directories(directory); !made || created.empty())
        return made;
    const std::string notes = places.menu + "/created";
    return replace_file(notes, read_file(notes).value_or("") + created, 0644);
}

bool file_holds(const std::string& path, const std::string& content) {
    const auto present = read_file(path);
    return present && *present == content;
}

Result<> put_file(const MenuPlaces& places, const std::string& path, const std::string& content,
                  mode_t mode) {
    if (auto made = make_noted_directories(places, parent_path(path)); !made)
        return made;
    return replace_file(path, content, mode);
}

Result<> put_link(const MenuPlaces& places, const std::string& path, const std::string& target) {
    if (auto made = make_noted_directories(places, parent_path(path)); !made)
        return made;
    if (symlink(target.c_str(), path.c_str()) != 0 && errno != EEXIST)
        return fail_errno(errno, "cannot create {}", path);
    return {};
}

// The paths inside the menu that have to be written or, if the plan lacks them, removed.
Strings outdated_files(const MenuPlaces& places, const MenuPlan& plan) {
    Strings outdated;
    for (const auto& [relative, content] : plan.files)
        if (!file_holds(places.menu + "/" + relative, content))
            outdated.push_back(relative);
    for (const char* generated : {"/applications", "/dbus-1"}) {
        std::error_code error;
        for (std::filesystem::recursive_directory_iterator file(places.menu + generated, error), end;
             file != end; file.increment(error)) {
            const std::string relative = file->path().string().substr(places.menu.size() + 1);
            if (!file->is_directory(error) && !plan.files.contains(relative))
                outdated.push_back(relative);
        }
    }
    return outdated;
}

Result<> write_scripts(const MenuPlaces& places) {
    const std::string launch = formatted("{}/bin/{}", places.menu, launch_script_name);
    if (auto made = make_directories(parent_path(launch)); !made)
        return made;
    for (const auto& [path, content] :
         {std::pair{launch, launch_script()}, std::pair{places.menu + "/upkeep", upkeep_script(places)}}) {
        // Every entry depends on these, so a power cut must not leave them empty.
        if (auto written = file_holds(path, content) ? Result<>()
                                                     : replace_file(path, content, 0755, Durability::synced);
            !written)
            return written;
    }
    if (access(launch.c_str(), X_OK) != 0)
        return fail("programs cannot be run from {}; set XDG_DATA_HOME to a file system without noexec",
                    places.data_home);
    return {};
}

Result<> write_entries(const MenuPlaces& places, const MenuPlan& plan, const Strings& outdated) {
    // Links are never taken away, because a user's copy of an entry may still name one.
    for (const std::string& name : plan.script_names)
        if (auto linked = put_link(places, places.menu + "/bin/" + name, std::string(launch_script_name));
            !linked)
            return linked;
    for (const std::string& relative : outdated) {
        const std::string path = places.menu + "/" + relative;
        if (const auto planned = plan.files.find(relative); planned == plan.files.end())
            unlink(path.c_str());
        else if (auto written = put_file(places, path, planned->second, 0644); !written)
            return written;
    }
    return {};
}

// Gives whether anything had to change.
Result<bool> write_session_files(const MenuPlaces& places, const MenuPlan& plan) {
    bool changed = false;
    for (const auto& [path, content] : session_files(places, plan.watched)) {
        if (file_holds(path, content))
            continue;
        if (auto written = put_file(places, path, content, 0644); !written)
            return fail(written.error());
        changed = true;
    }
    return changed;
}

Result<MenuState> update_menu(const MenuPlaces& places) {
    if (auto written = write_scripts(places); !written)
        return fail(written.error());
    MenuState state{.enabled = true};
    // systemd does not watch while the service runs, so look again for what changed meanwhile.
    constexpr int most_passes = 10;
    for (int pass = 0; pass < most_passes; ++pass) {
        state.plan = plan_menu(places);
        const Strings outdated = outdated_files(places, state.plan);
        if (auto written = write_entries(places, state.plan, outdated); !written)
            return fail(written.error());
        if (outdated.empty())
            break;
        state.outdated += outdated.size();
    }
    const auto changed = write_session_files(places, state.plan);
    if (!changed)
        return fail(changed.error());
    if (*changed)
        restart_menu_watch(places);
    return state;
}

Result<Strings> remove_menu(const MenuPlaces& places) {
    const auto ran = capture({.argv = {"/bin/sh", "-c", upkeep_script(places), "upkeep", "remove"},
                              .environment = places.environment},
                             std::chrono::minutes(2));
    if (!ran || ran->status != 0)
        return fail("cannot remove the menu: {}", ran ? trim(ran->error) : ran.error().message);
    const auto copies = split(ran->output, "\n");
    return Strings(copies.begin(), copies.end());
}

Result<MenuState> set_up_menu(const MenuPlaces& places) {
    for (const auto& [path, target] : session_links(places))
        if (auto linked = put_link(places, path, target); !linked)
            return fail(linked.error());
    std::ignore = make_noted_directories(places, places.cache); // Launches also work without a cache.
    if (auto saved = places.save_sources(); !saved)
        return fail(saved.error());
    return update_menu(places);
}

} // namespace

Result<MenuState> enable_menu(const MenuPlaces& places) {
    if (auto made = make_noted_directories(places, places.menu); !made)
        return fail(made.error());
    const UniqueFd lock = lock_menu(places);
    const bool was_enabled = places.enabled();
    auto state = set_up_menu(places);
    if (!state && !was_enabled)
        std::ignore = remove_menu(places);
    if (state && was_enabled && !menu_is_watched(places))
        restart_menu_watch(places);
    return state;
}

Result<MenuState> refresh_menu(MenuPlaces places) {
    const UniqueFd lock = lock_menu(places);
    if (!places.enabled())
        return MenuState{};
    if (auto added = places.add_saved_sources(); !added)
        return fail(added.error());
    return update_menu(places);
}

Result<MenuState> check_menu(MenuPlaces places) {
    const UniqueFd lock = lock_menu(places);
    if (!places.enabled())
        return MenuState{};
    if (auto added = places.add_saved_sources(); !added)
        return fail(added.error());
    MenuState state{.enabled = true, .plan = plan_menu(places)};
    state.outdated = outdated_files(places, state.plan).size();
    return state;
}

Result<Strings> disable_menu(const MenuPlaces& places) {
    const UniqueFd lock = lock_menu(places);
    return remove_menu(places);
}

} // namespace gpurun
