#pragma once

#include "base/environment.h"
#include "model/evidence.h"
#include "units/units.h"

#include <functional>

namespace gpurun {

// A program that has shown by its use that it needs the discrete GPU. Times are seconds since 1970.
struct Promotion {
    std::string program; // A history_key().
    bool cuda = false;   // Otherwise it saturated the integrated GPU.
    time_t learned = 0;
    time_t confirmed = 0;

    std::string_view cause() const;
    time_t expires(Duration expiry) const;
    bool operator==(const Promotion&) const = default;
};

// "steam:ID", "flatpak:ID" or a path. Empty for a bare interpreter, which is never promoted.
std::string history_key(const Identity& identity);

// In the local time zone: 2025-03-31.
std::string format_date(time_t time);

// Empty when the user has no home.
std::string history_path(const Environment& environment);

// Where a damaged history is set aside.
std::string damaged_history_path(const std::string& path);

using History = std::vector<Promotion>;

void drop_expired(History& history, Duration expiry);

// A missing file is an empty history; a damaged one is the error EBADMSG.
Result<History> read_history(const std::string& path);

// Takes turns with other writers, and writes only if `change` made a difference. A damaged file is set aside;
// one from a later release is an error, and stays.
Result<> change_history(const std::string& path, const std::function<void(History&)>& change);

} // namespace gpurun
