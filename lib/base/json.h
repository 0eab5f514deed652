#pragma once

#include "base/result.h"

#include <nlohmann/json.hpp>

#include <string_view>

namespace gpurun {

using Json = nlohmann::json;

// Use these rather than Json::parse and dump: they do not throw, and are compiled once.
Result<Json> parse_json(std::string_view text);
// One line, without a newline. Bytes that are not UTF-8 become U+FFFD.
std::string dump_json(const Json& document);

// Converts through T's from_json, turning a missing field or a wrong type into an error.
template <typename T>
Result<T> decode(const Json& document) {
    try {
        return document.get<T>();
    } catch (const Json::exception& error) {
        return fail("unexpected JSON: {}", error.what());
    }
}

template <typename T>
Result<T> decode_text(std::string_view text) {
    const auto document = parse_json(text);
    if (!document)
        return fail(document.error());
    return decode<T>(*document);
}

} // namespace gpurun
