#pragma once

#include "menu/places.h"

#include <map>

namespace gpurun {

// The scripts, user units and environment file around the menu, filled in from systemd/desktop/.
// They are the user's rather than the package's, so that they outlive it and can clean up after it.
std::string launch_script();
std::string upkeep_script(const MenuPlaces& places);
// Content by absolute path.
std::map<std::string, std::string> session_files(const MenuPlaces& places, const Strings& watched);
// Targets by absolute path: what `systemctl --user enable` would make, without needing a running manager.
std::map<std::string, std::string> session_links(const MenuPlaces& places);

// These fail quietly where the session has no systemd user manager.
void restart_menu_watch(const MenuPlaces& places);
bool menu_is_watched(const MenuPlaces& places);

} // namespace gpurun
