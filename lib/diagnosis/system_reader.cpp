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

struct LogicalLine {
    std::string text;
    bool first = false; // Nothing comes before it, not even a comment or an empty line.
};

std::vector<LogicalLine> logical_lines(std::string_view text) {
    std::vector<LogicalLine> lines;
    bool continued = false;
    for (const std::string_view piece : split(text, "\n")) {
        if (!continued)
            lines.push_back({.first = piece.data() == text.data()});
        std::string& line = lines.back().text;
        line += trim(without_comment(piece));
        continued = line.ends_with('\\');
        if (continued)
            line.back() = ' ';
    }
    std::erase_if(lines, [](const LogicalLine& line) { return line.text.empty(); });
    return lines;
}

} // namespace

bool SystemReader::exists(const std::string& path) {
    struct stat status{};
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

std::vector<ConfigLine> SystemReader::config_lines(const Strings& paths, const Filter& wanted) {
    std::vector<ConfigLine> found;
    for (const std::string& path : paths) {
        const std::string content = read_file(locate(path)).value_or("");
        const std::string_view text = without_bom(content);
        const std::string_view bom(content.data(), text.data());
        std::string kept;
        for (const LogicalLine& line : logical_lines(text)) {
            if (!wanted(line.text))
                continue;
            found.push_back({path, line.text, line.first && !bom.empty()});
            kept += formatted("{}{}\n", line.first ? bom : "", line.text);
        }
        if (!kept.empty())
            files[path] = kept;
    }
    return found;
}

Strings SystemReader::lines(const std::string& path, const Filter& wanted) {
    Strings found;
    for (ConfigLine& line : config_lines({path}, wanted))
        found.push_back(std::move(line.text));
    return found;
}

Strings SystemReader::words(const std::string& path, const Filter& wanted) {
    const std::string text = read_attribute(locate(path));
    Strings found;
    for (const std::string_view word : split(text, " \t\r\n"))
        if (wanted(word))
            found.emplace_back(word);
    if (!found.empty())
        files[path] = join(found, " ") + "\n";
    return found;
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
    return formatted("/recorded/{}.json", name);
}

std::string SystemReader::recorded_text(const std::string& path) const {
    return root_.empty() ? "" : read_file(locate(path)).value_or("");
}

} // namespace gpurun
