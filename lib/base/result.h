#pragma once

#include <fmt/format.h>
#include <tl/expected.hpp>

#include <cerrno>
#include <cstring>
#include <string>
#include <utility>

namespace gpurun {

struct Error {
    std::string message; // One line: the operation, the cause and, where there is one, the remedy.
    int code = 0;        // An errno value, for callers that tell causes apart.
};

template <typename T = void>
struct [[nodiscard]] Result : tl::expected<T, Error> {
    using tl::expected<T, Error>::expected;
};

using Failure = tl::unexpected<Error>;

inline Failure fail(Error error) {
    return Failure(std::move(error));
}

template <typename... Args>
Failure fail(fmt::format_string<Args...> message, Args&&... args) {
    return fail(Error{fmt::format(message, std::forward<Args>(args)...)});
}

// Appends the text for `code` to the message.
template <typename... Args>
Failure fail_errno(int code, fmt::format_string<Args...> message, Args&&... args) {
    return fail(Error{fmt::format(message, std::forward<Args>(args)...) + ": " + std::strerror(code), code});
}

} // namespace gpurun
