#pragma once

#include "menu/plan.h"

namespace gpurun {

struct MenuState {
    bool enabled = false;
    MenuPlan plan;
    size_t outdated = 0; // Generated files that differed from the plan.
};

Result<MenuState> enable_menu(const MenuPlaces& places);
// Does nothing unless the menu is enabled.
Result<MenuState> refresh_menu(MenuPlaces places);
// Changes nothing but the cache of decisions.
Result<MenuState> check_menu(MenuPlaces places);
// Gives the user's own copies of generated entries, for whose sake the launch script stays.
Result<Strings> disable_menu(const MenuPlaces& places);

} // namespace gpurun
