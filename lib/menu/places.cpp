#include "menu/places.h"

#include "base/files.h"
#include "base/json.h"
#include "base/paths.h"

#include <algorithm>
#include <ranges>

namespace gpurun {
namespace {

constexpr int menu_format_version = 1;

struct SavedMenu {
    int version = menu_format_version;
    Strings sources;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SavedMenu, version, sources)

std::string saved_menu_path(const MenuPlaces& places) {
    return places.menu + "/sources.json";
}

bool lists(const Strings& directories, const std::string& directory) {
    return std::ranges::contains(directories, directory);
}

// Flatpak and Snap add theirs at login, so they are missing from a session that is older than they are.
void add_exports(MenuPlaces& places) {
    const Strings system{"/usr/local/share", "/usr/share"};
    Strings& sources = places.sources;
    places.flatpak_exports = {places.data_home + "/flatpak/exports/share"};
    if (lists(sources, "/usr/share")) {
        places.flatpak_exports.emplace_back("/var/lib/flatpak/exports/share");
        if (const std::string snap = "/var/lib/snapd/desktop"; !lists(sources, snap))
            sources.push_back(snap);
    }
    for (const std::string& exports : places.flatpak_exports)
        if (!lists(sources, exports))
            sources.insert(std::ranges::find_first_of(sources, system), exports);
}

} // namespace

Result<MenuPlaces> MenuPlaces::find(const Environment& environment) {
    MenuPlaces places{environment, gpurun::config_home(environment), gpurun::data_home(environment)};
    if (places.config_home.empty() || places.data_home.empty() || cache_home(environment).empty())
        return fail("the menu needs a home directory; set HOME");
    while (places.data_home.ends_with('/'))
        places.data_home.pop_back();
    // Each of these is misread by one of XDG_DATA_DIRS, environment.d, systemd and GLib, however it is
    // quoted.
    constexpr std::string_view unusable = ":%$\"`\\\t\r\n";
    if (const size_t at = places.data_home.find_first_of(unusable); at != std::string::npos)
        return fail("desktops cannot use a menu in {}, because of the '{}' in that path; set XDG_DATA_HOME",
                    places.data_home, places.data_home[at]);
    places.menu = places.data_home + "/gpurun/menu";
    places.cache = cache_home(environment) + "/gpurun";

    const Strings directories = data_directories(environment);
    for (const std::string& directory : std::span(directories).subspan(1))
        if (!lists(places.sources, directory) && !directory.ends_with("/gpurun/menu") &&
            directory != places.data_home)
            places.sources.push_back(directory);
    add_exports(places);
    return places;
}

bool MenuPlaces::enabled() const {
    return path_exists(saved_menu_path(*this));
}

bool MenuPlaces::in_session() const {
    for (const std::string& directory : data_directories(environment)) {
        if (directory == menu)
            return true;
        if (lists(sources, directory) && path_exists(directory + "/applications"))
            return false;
    }
    return false;
}

Result<> MenuPlaces::save_sources() const {
    return replace_file(saved_menu_path(*this), dump_json(SavedMenu{.sources = sources}) + "\n", 0644,
                        Durability::synced);
}

Result<> MenuPlaces::add_saved_sources() {
    const auto text = read_file(saved_menu_path(*this));
    if (!text)
        return fail(text.error());
    const auto saved = decode_text<SavedMenu>(*text);
    if (!saved || saved->version > menu_format_version)
        return fail("{} is damaged or from a later gpurun; run 'gpurunctl desktop enable' again",
                    saved_menu_path(*this));
    // The saved order stands. A directory that is new goes just before the one that follows it now.
    Strings merged = saved->sources;
    auto next = merged.end();
    for (const std::string& directory : std::views::reverse(sources)) {
        const auto known = std::ranges::find(merged, directory);
        next = known != merged.end() ? known : merged.insert(next, directory);
    }
    sources = std::move(merged);
    return {};
}

} // namespace gpurun
