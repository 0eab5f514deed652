#pragma once

#include "base/environment.h"
#include "base/result.h"

namespace gpurun {

// Where one user's generated menu lives, and what it is made from.
struct MenuPlaces {
    Environment environment;
    std::string config_home;
    std::string data_home;
    std::string menu;        // The data directory that goes first on XDG_DATA_DIRS.
    std::string cache;       // What launches from the menu leave behind.
    Strings sources;         // The data directories behind it, in order; never data_home.
    Strings flatpak_exports; // Some of the sources.

    static Result<MenuPlaces> find(const Environment& environment);

    bool enabled() const;
    // Whether a desktop with this environment prefers the generated entries to the originals.
    bool in_session() const;

    // A service may be given fewer data directories than the session has, and would then let an entry
    // shadow one that it cannot see. So `enable` saves its list, which also marks the menu as enabled.
    Result<> save_sources() const;
    Result<> add_saved_sources();
};

} // namespace gpurun
