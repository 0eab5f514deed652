#pragma once

#include "base/format.h"

#include <cerrno>
#include <cstring>
#include <expected>
#include <string>
#include <utility>

namespace gpurun {

struct Error {
    std::string message; // One line: the operation, the cause and, where there is one, the remedy.
    int code = 0;        // An errno value, for callers that tell causes apart.
};

template <typename T = void>
struct [[nodiscard]] Result : std::expected<T, Error> {
    using std::expected<T, Error>::expected;
};

using Failure = std::unexpected<Error>;

inline Failure fail(Error error) {
    return Failure(std::move(error));
}

template <typename... Args>
Failure fail(std::format_string<Args...> message, Args&&... args) {
    return fail(Error{formatted(message, std::forward<Args>(args)...)});
}

// Appends the text for `code` to the message.
template <typename... Args>
Failure fail_errno(int code, std::format_string<Args...> message, Args&&... args) {
    return fail(Error{formatted(message, std::forward<Args>(args)...) + ": " + std::strerror(code), code});
}

} // namespace gpurun
