#pragma once

#include "menu/places.h"

#include <map>
#include <set>

namespace gpurun {

// What the generated menu should hold now.
struct MenuPlan {
    std::map<std::string, std::string> files; // Content by path inside the menu.
    std::set<std::string> script_names;       // See Router::script_names().
    Strings watched;                          // A change to any of these calls for a new plan.
    size_t routed = 0;
    std::map<std::string, std::string> left_alone; // The reason, by desktop id.
};

MenuPlan plan_menu(const MenuPlaces& places);

} // namespace gpurun
