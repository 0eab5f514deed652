#include "menu/session.h"

#include "base/paths.h"
#include "base/process.h"

namespace gpurun {

extern const std::string_view menu_launch_template;
extern const std::string_view menu_upkeep_template;
extern const std::string_view menu_path_template;
extern const std::string_view menu_service_template;
extern const std::string_view menu_environment_template;

namespace {

const std::string watch_unit = "gpurun-desktop.path";
const std::string refresh_unit = "gpurun-desktop.service";

// Replaces each @NAME@. The names are given in the order in which they appear.
std::string fill_template(std::string_view text,
                          std::initializer_list<std::pair<std::string_view, std::string>> values) {
    std::string filled;
    for (const auto& [name, value] : values) {
        const size_t at = text.find(formatted("@{}@", name));
        filled.append(text.substr(0, at)).append(value);
        text.remove_prefix(at + name.size() + 2);
    }
    return filled.append(text);
}

std::string watch_settings(const Strings& watched) {
    Strings lines;
    for (const std::string& path : watched) {
        if (path != printable(path) || path.contains("\\"))
            continue; // A unit file has no way to say it.
        std::string& line = lines.emplace_back("PathChanged=");
        for (const char c : path)
            line.append(c == '%' ? 2 : 1, c);
    }
    return join(lines, "\n");
}

bool user_systemctl(const MenuPlaces& places, Strings argv) {
    argv.insert(argv.begin(), {"systemctl", "--user"});
    const auto ran = capture({.argv = argv, .environment = places.environment}, std::chrono::seconds(30));
    return ran && ran->status == 0;
}

} // namespace

std::string launch_script() {
    return fill_template(menu_launch_template, {{"GPURUN", shell_quote(sibling_program("gpurun"))}});
}

std::string upkeep_script(const MenuPlaces& places) {
    return fill_template(menu_upkeep_template, {{"GPURUNCTL", shell_quote(sibling_program("gpurunctl"))},
                                                {"MENU", shell_quote(places.menu)},
                                                {"CACHE", shell_quote(places.cache)},
                                                {"CONFIG_HOME", shell_quote(places.config_home)},
                                                {"DATA_HOME", shell_quote(places.data_home)}});
}

std::map<std::string, std::string> session_files(const MenuPlaces& places, const Strings& watched) {
    const std::string units = places.config_home + "/systemd/user/";
    return {
        {units + watch_unit, fill_template(menu_path_template, {{"WATCHES", watch_settings(watched)}})},
        {units + refresh_unit, fill_template(menu_service_template, {{"MENU", places.menu}})},
        {places.config_home + "/environment.d/999-gpurun.conf",
         fill_template(menu_environment_template,
                       {{"MENU", places.menu}, {"FLATPAK", join(places.flatpak_exports, ":")}})},
    };
}

std::map<std::string, std::string> session_links(const MenuPlaces& places) {
    const std::string wanted = places.config_home + "/systemd/user/default.target.wants/";
    return {{wanted + watch_unit, "../" + watch_unit}, {wanted + refresh_unit, "../" + refresh_unit}};
}

void restart_menu_watch(const MenuPlaces& places) {
    if (user_systemctl(places, {"daemon-reload"}))
        user_systemctl(places, {"restart", watch_unit});
}

bool menu_is_watched(const MenuPlaces& places) {
    return user_systemctl(places, {"is-active", watch_unit});
}

} // namespace gpurun
