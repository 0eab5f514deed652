#pragma once

#include <string_view>

namespace gpurun {

// The string that starts at `offset` in a table; it ends at a null byte or with the table.
inline std::string_view c_string_at(std::string_view table, size_t offset) {
    if (offset >= table.size())
        return {};
    table.remove_prefix(offset);
    return table.substr(0, table.find('\0'));
}

} // namespace gpurun
