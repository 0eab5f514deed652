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

} // namespace gpurun
