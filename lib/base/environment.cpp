#include "base/environment.h"

#include <unistd.h>

#include <algorithm>

namespace gpurun {
namespace {

auto is_entry_for(std::string_view name) {
    return [name](const std::string& entry) {
        return entry.size() > name.size() && entry[name.size()] == '=' && entry.starts_with(name);
    };
}

} // namespace

Environment Environment::current() {
    Strings entries;
    for (char** entry = environ; *entry != nullptr; ++entry)
        entries.emplace_back(*entry);
    return Environment(std::move(entries));
}

std::optional<std::string> Environment::get(std::string_view name) const {
    const auto entry = std::ranges::find_if(entries_, is_entry_for(name));
    if (entry == entries_.end())
        return std::nullopt;
    return entry->substr(name.size() + 1);
}

void Environment::set(std::string_view name, std::string_view value) {
    std::string entry = std::string(name).append("=").append(value);
    unset(name);
    entries_.push_back(std::move(entry));
}

void Environment::unset(std::string_view name) {
    std::erase_if(entries_, is_entry_for(name));
}

std::map<std::string, std::optional<std::string>>
Environment::changes_from(const Environment& earlier) const {
    // set() and unset() keep the order of what they leave, so one pass finds every candidate.
    Strings candidates;
    auto kept = entries_.begin();
    for (const std::string& entry : earlier.entries_) {
        if (kept != entries_.end() && *kept == entry)
            ++kept;
        else
            candidates.push_back(entry);
    }
    candidates.insert(candidates.end(), kept, entries_.end());

    std::map<std::string, std::optional<std::string>> changes;
    for (const std::string& entry : candidates)
        if (const std::string name = entry.substr(0, entry.find('=')); get(name) != earlier.get(name))
            changes[name] = get(name);
    return changes;
}

} // namespace gpurun
