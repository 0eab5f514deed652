#pragma once

#include "invocation/invocation.h"

#include <algorithm>

namespace gpurun {

// Also an exit status, where yes is success.
enum class Truth { no, maybe, yes };

constexpr Truth truth(bool value) {
    return value ? Truth::yes : Truth::no;
}

constexpr Truth operator!(Truth value) {
    return value == Truth::maybe ? value : truth(value == Truth::no);
}

constexpr Truth either(Truth a, Truth b) {
    return std::max(a, b);
}

// A pattern that matches in spite of the unknown pieces matches whatever they are.
inline Truth match(const std::string& pattern, const std::string& text) {
    if (!is_known(pattern))
        return Truth::maybe;
    if (matches_glob(pattern, text))
        return is_known(text) || pattern.contains('*') ? Truth::yes : Truth::maybe;
    return is_known(text) ? Truth::no : Truth::maybe;
}

} // namespace gpurun
