#pragma once

#include "base/text.h"

namespace gpurun {

// A desktop file, or any other key file. Parsing loses nothing: serialize() gives the same bytes back.
class DesktopEntry {
public:
    static constexpr std::string_view main_group = "Desktop Entry";
    static constexpr size_t size_limit = size_t{1} << 20;

    struct Line {
        std::string text;  // As in the file, with its line ending.
        std::string group; // A group's header is its first line.
        std::string key;   // With its locale, as in Name[de]. Empty for headers, comments and junk.
        std::string value; // Still escaped.
    };

    explicit DesktopEntry(std::string_view content = "");

    const std::vector<Line>& lines() const { return lines_; }
    Strings groups() const;
    std::string serialize() const;

    // Unescaped. Of repeated keys the last one counts, as in GLib.
    std::optional<std::string> get(std::string_view key, std::string_view group = main_group) const;
    std::string value(std::string_view key, std::string_view group = main_group) const;
    bool flag(std::string_view key, std::string_view group = main_group) const;
    Strings list(std::string_view key, std::string_view group = main_group) const;

    // PrefersNonDefaultGPU or, in its absence, KDE's older key.
    bool prefers_discrete_gpu() const;

    // Escapes `value`. A new key goes after the last one of its group.
    void set(std::string_view key, std::string_view value, std::string_view group = main_group);
    void remove(std::string_view key, std::string_view group = main_group);

private:
    const Line* find(std::string_view key, std::string_view group) const;
    std::vector<Line> lines_;
};

} // namespace gpurun
