#include "menu/applications.h"

#include "base/files.h"
#include "desktop_entry/desktop_entry.h"

#include <sys/stat.h>

#include <algorithm>
#include <set>

namespace gpurun {
namespace {

class ApplicationScan {
public:
    void add(const std::string& data_directory, const std::string& relative, const std::string& id_prefix) {
        const std::string directory = data_directory + "/" + relative;
        struct stat status{};
        const bool exists = stat(directory.c_str(), &status) == 0;
        if (exists && (!S_ISDIR(status.st_mode) || !visited_.emplace(status.st_dev, status.st_ino).second))
            return;
        found.directories.push_back(directory);
        for (const std::string& name : list_directory(directory)) {
            if (name.ends_with(".desktop"))
                found.by_id.try_emplace(id_prefix + name,
                                        Applications::File{data_directory, relative + "/" + name});
            else
                add(data_directory, relative + "/" + name, id_prefix + name + "-");
        }
    }

    Applications found;

private:
    std::set<std::pair<dev_t, ino_t>> visited_; // Links can form loops.
};

} // namespace

Applications find_applications(const MenuPlaces& places) {
    ApplicationScan scan;
    scan.add(places.data_home, "applications", "");
    for (const std::string& source : places.sources)
        scan.add(source, "applications", "");
    return std::move(scan.found);
}

std::string merged_mime_cache(const MenuPlaces& places, const Applications& applications) {
    std::map<std::string, std::string> handlers;
    std::set<std::pair<std::string, std::string>> settled; // Types and ids that are listed, or struck out.
    for (const std::string& source : places.sources) {
        const auto take = [&](const char* file, std::string_view group, bool adds) {
            const DesktopEntry list(read_file(source + "/applications/" + file).value_or(""));
            for (const DesktopEntry::Line& line : list.lines()) {
                for (const std::string_view id :
                     split(line.group == group ? std::string_view(line.value) : "", ";")) {
                    const auto shown = applications.by_id.find(std::string(id));
                    // A cache speaks only for the entries beside it.
                    if (shown != applications.by_id.end() &&
                        (group != "MIME Cache" || shown->second.data_directory == source) &&
                        settled.emplace(line.key, id).second && adds)
                        handlers[line.key].append(id).append(";");
                }
            }
        };
        take("mimeapps.list", "Added Associations", true);
        take("mimeapps.list", "Removed Associations", false);
        take("mimeinfo.cache", "MIME Cache", true);
    }
    std::string merged = "[MIME Cache]\n";
    for (const auto& [type, ids] : handlers)
        merged += formatted("{}={}\n", type, ids);
    return merged;
}

} // namespace gpurun
