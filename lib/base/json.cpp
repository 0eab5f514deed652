#include "base/json.h"

namespace gpurun {

Result<Json> parse_json(std::string_view text) {
    // Copying and printing a document recurse, so depth is bounded here.
    constexpr int max_depth = 64;
    const auto shallow = [](int depth, Json::parse_event_t, Json&) { return depth <= max_depth; };
    Json document = Json::parse(text, shallow, false);
    if (document.is_discarded())
        return fail("not valid JSON");
    return Result<Json>(std::in_place, std::move(document));
}

std::string dump_json(const Json& document) {
    return document.dump(-1, ' ', false, Json::error_handler_t::replace);
}

} // namespace gpurun
