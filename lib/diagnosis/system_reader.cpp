#include "diagnosis/system_reader.h"

#include "base/files.h"

#include <sys/stat.h>

#include <algorithm>

namespace gpurun {
namespace {

std::string_view without_comment(std::string_view line) {
    for (size_t hash = line.find('#'); hash != std::string_view::npos; hash = line.find('#', hash + 1))
        if (hash == 0 || line[hash - 1] == ' ' || line[hash - 1] == '\t')
            return line.substr(0, hash);
    return line;
}

} // namespace

bool SystemReader::exists(const std::string& path) {
    struct stat status {};
    if (lstat(locate(path).c_str(), &status) != 0)
        return false;
    if (S_ISDIR(status.st_mode))
        directories.push_back(path);
    else
        files.try_emplace(path);
    return true;
}

std::string SystemReader::attribute(const std::string& path) {
    std::string text = read_attribute(locate(path));
    if (!text.empty())
        files[path] = text + "\n";
    return text;
}

std::string SystemReader::link_name(const std::string& path) {
    const std::string target = link_target(locate(path));
    if (!target.empty())
        links[path] = target;
    return std::string(base_name(target));
}

Strings SystemReader::lines(const std::string& path, const Filter& wanted) {
    const std::string text = read_file(locate(path)).value_or("");
    Strings found;
    std::string line;
    for (const std::string_view piece : split(without_bom(text), "\n")) {
        line += trim(without_comment(piece));
        if (line.ends_with('\\')) {
            line.back() = ' ';
            continue;
        }
        if (!line.empty() && wanted(line))
            found.push_back(line);
        line.clear();
    }
    return keep(path, std::move(found), "\n");
}

Strings SystemReader::words(const std::string& path, const Filter& wanted) {
    const std::string text = read_attribute(locate(path));
    Strings found;
    for (const std::string_view word : split(text, " \t\r\n"))
        if (wanted(word))
            found.emplace_back(word);
    return keep(path, std::move(found), " ");
}

Strings SystemReader::entries(const std::string& directory, const std::string& pattern) const {
    Strings paths;
    for (const std::string& name : list_directory(locate(directory)))
        if (matches_glob(pattern, name))
            paths.push_back(directory + "/" + name);
    return paths;
}

Strings SystemReader::overlaid(const std::string& folder, const std::string& pattern) const {
    std::map<std::string, std::string> by_name;
    for (const char* base : {"/etc/", "/run/", "/usr/local/lib/", "/usr/lib/", "/lib/"})
        for (const std::string& path : entries(base + folder, pattern))
            by_name.try_emplace(std::string(base_name(path)), path);
    Strings paths;
    for (const auto& [name, path] : by_name)
        paths.push_back(path);
    return paths;
}

std::string SystemReader::observation_path(const std::string& name) {
    return fmt::format("/recorded/{}.json", name);
}

std::string SystemReader::recorded_text(const std::string& path) const {
    return root_.empty() ? "" : read_file(locate(path)).value_or("");
}

Strings SystemReader::keep(const std::string& path, Strings pieces, std::string_view separator) {
    if (!pieces.empty())
        files[path] = join(pieces, separator) + "\n";
    return pieces;
}

} // namespace gpurun
