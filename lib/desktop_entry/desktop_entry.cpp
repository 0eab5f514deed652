#include "desktop_entry/desktop_entry.h"

#include "base/format.h"

#include <algorithm>
#include <set>

namespace gpurun {
namespace {

constexpr std::string_view escape_letters = "sntr\\";
constexpr std::string_view escaped_characters = " \n\t\r\\";

std::string unescape_value(std::string_view value) {
    std::string plain;
    for (size_t i = 0; i < value.size(); ++i) {
        const bool escape =
            value[i] == '\\' && i + 1 < value.size() && escape_letters.contains(value.substr(i + 1, 1));
        plain += escape ? escaped_characters[escape_letters.find(value[++i])] : value[i];
    }
    return plain;
}

std::string escape_value(std::string_view value) {
    std::string escaped;
    for (size_t i = 0; i < value.size(); ++i) {
        const size_t special = escaped_characters.find(value[i]);
        const bool inner_space = value[i] == ' ' && i > 0 && i + 1 < value.size();
        if (special == std::string_view::npos || inner_space)
            escaped += value[i];
        else
            escaped += {'\\', escape_letters[special]};
    }
    return escaped;
}

} // namespace

DesktopEntry::DesktopEntry(std::string_view content) {
    std::string group;
    while (!content.empty()) {
        const std::string_view text = content.substr(0, std::min(content.find('\n'), content.size() - 1) + 1);
        content.remove_prefix(text.size());
        const std::string_view bare = trim(without_bom(text));
        Line line{.text = std::string(text)};
        if (bare.starts_with('[') && bare.ends_with(']')) {
            constexpr size_t longest_name = 255; // Every line keeps a copy.
            group = bare.substr(1, std::min(bare.size() - 2, longest_name));
        } else if (const size_t equals = bare.find('='); equals != std::string_view::npos && bare[0] != '#') {
            line.key = trim(bare.substr(0, equals));
            line.value = trim(bare.substr(equals + 1));
        }
        line.group = group;
        lines_.push_back(std::move(line));
    }
}

Strings DesktopEntry::groups() const {
    Strings names;
    std::set<std::string_view> seen{""};
    for (const Line& line : lines_)
        if (seen.insert(line.group).second)
            names.push_back(line.group);
    return names;
}

std::string DesktopEntry::serialize() const {
    std::string content;
    for (const Line& line : lines_)
        content += line.text;
    return content;
}

const DesktopEntry::Line* DesktopEntry::find(std::string_view key, std::string_view group) const {
    const auto found = std::find_if(lines_.rbegin(), lines_.rend(),
                                    [&](const Line& line) { return line.key == key && line.group == group; });
    return found == lines_.rend() ? nullptr : &*found;
}

std::optional<std::string> DesktopEntry::get(std::string_view key, std::string_view group) const {
    const Line* line = find(key, group);
    return line ? std::optional(unescape_value(line->value)) : std::nullopt;
}

std::string DesktopEntry::value(std::string_view key, std::string_view group) const {
    return get(key, group).value_or("");
}

bool DesktopEntry::flag(std::string_view key, std::string_view group) const {
    const std::string word = lowercase(value(key, group));
    return word == "true" || word == "1" || word == "yes" || word == "on";
}

Strings DesktopEntry::list(std::string_view key, std::string_view group) const {
    Strings items;
    const std::string whole = value(key, group);
    bool continued = false;
    for (const std::string_view piece : split(whole, ";")) {
        if (continued)
            items.back().replace(items.back().size() - 1, 1, ";").append(piece);
        else
            items.emplace_back(trim(piece));
        continued = items.back().ends_with('\\');
    }
    return items;
}

bool DesktopEntry::prefers_discrete_gpu() const {
    return flag(get("PrefersNonDefaultGPU") ? "PrefersNonDefaultGPU" : "X-KDE-RunOnDiscreteGpu");
}

void DesktopEntry::set(std::string_view key, std::string_view value, std::string_view group) {
    const std::string_view ending = !lines_.empty() && lines_[0].text.ends_with("\r\n") ? "\r\n" : "\n";
    Line line{.group = std::string(group), .key = std::string(key), .value = escape_value(value)};
    line.text = formatted("{}={}{}", key, line.value, ending);
    if (const Line* existing = find(key, group)) {
        lines_[existing - lines_.data()] = std::move(line);
        return;
    }
    if (!lines_.empty() && !lines_.back().text.ends_with('\n'))
        lines_.back().text += ending;
    auto last = std::ranges::find(lines_, group, &Line::group);
    if (last == lines_.end())
        last = lines_.insert(last, {.text = formatted("[{}]{}", group, ending), .group = line.group});
    for (auto next = last; next != lines_.end() && next->group == group; ++next)
        if (!next->key.empty())
            last = next;
    lines_.insert(last + 1, std::move(line));
}

void DesktopEntry::remove(std::string_view key, std::string_view group) {
    std::erase_if(lines_, [&](const Line& line) { return line.key == key && line.group == group; });
}

} // namespace gpurun
