#pragma once

#include "base/text.h"

#include <map>

namespace gpurun {

// A process environment as a value. Order and entries that are never touched stay as they were.
class Environment {
public:
    Environment() = default;
    explicit Environment(Strings entries) : entries_(std::move(entries)) {}
    static Environment current();

    std::optional<std::string> get(std::string_view name) const;
    // Empty when the variable is unset.
    std::string value(std::string_view name) const { return get(name).value_or(""); }
    void set(std::string_view name, std::string_view value);
    void unset(std::string_view name);

    // The variables that differ from `earlier`, each with its value here, if any.
    std::map<std::string, std::optional<std::string>> changes_from(const Environment& earlier) const;

    // As NAME=VALUE.
    const Strings& entries() const { return entries_; }

private:
    Strings entries_;
};

} // namespace gpurun
