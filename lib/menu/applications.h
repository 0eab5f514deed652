#pragma once

#include "menu/places.h"

#include <map>

namespace gpurun {

// The desktop entries that a desktop would show without gpurun.
struct Applications {
    struct File {
        std::string data_directory;
        std::string relative; // applications/kde/dolphin.desktop

        std::string path() const { return data_directory + "/" + relative; }
    };

    std::map<std::string, File> by_id; // The id ends in ".desktop".
    Strings directories;               // Where entries are kept, or would be.
};

Applications find_applications(const MenuPlaces& places);

// The sources' file associations as one mimeinfo.cache. An entry hides the file associations of the one that
// it shadows, so the menu has to repeat them; it repeats the others too, or its applications would become the
// defaults.
std::string merged_mime_cache(const MenuPlaces& places, const Applications& applications);

} // namespace gpurun
