#pragma once

#include "base/environment.h"
#include "base/json.h"

#include <functional>
#include <map>

namespace gpurun {

struct ConfigLine {
    std::string file;
    std::string text;
    bool follows_bom = false; // Few programs besides this one understand such a line.
};

// The diagnosis reads the system through this alone. It keeps a copy of all that it hands out and of
// nothing else, so that the copy, unpacked under GPURUN_SYSTEM_ROOT, leads to the same diagnosis.
class SystemReader {
public:
    using Filter = std::function<bool(std::string_view)>;

    explicit SystemReader(const Environment& environment) : root_(environment.value("GPURUN_SYSTEM_ROOT")) {}

    // Where one of the system's paths is to be found. What is read from there directly is not kept.
    std::string locate(const std::string& path) const { return root_ + path; }

    bool exists(const std::string& path);
    // As read_attribute().
    std::string attribute(const std::string& path);
    // The last component of a link's target.
    std::string link_name(const std::string& path);
    // The wanted lines of configuration files: trimmed, continuations joined, comments left out.
    std::vector<ConfigLine> config_lines(const Strings& paths, const Filter& wanted);
    // Their text alone.
    Strings lines(const std::string& path, const Filter& wanted);
    // The wanted words of a small file.
    Strings words(const std::string& path, const Filter& wanted);
    // The whole paths of a directory's matching entries. Each is kept only once it is read.
    Strings entries(const std::string& directory, const std::string& pattern) const;
    // The same for a folder such as modprobe.d, which has a place under each of /etc, /run and /usr/lib: in
    // the order of their names, and of several files with one name only the first.
    Strings overlaid(const std::string& folder, const std::string& pattern) const;

    // A fact that is no file's content, such as who holds a card. A recorded machine has it in a file.
    template <typename Fact>
    Fact observe(const std::string& name, const std::function<Fact()>& look) {
        const std::string path = observation_path(name);
        auto recorded = decode_text<Fact>(recorded_text(path));
        Fact fact = recorded ? std::move(*recorded) : look();
        files[path] = dump_json(fact);
        return fact;
    }
    static std::string observation_path(const std::string& name);

    std::map<std::string, std::string> files;
    std::map<std::string, std::string> links;
    Strings directories;

private:
    std::string recorded_text(const std::string& path) const;

    std::string root_;
};

} // namespace gpurun
