#include "diagnosis/finding.h"

#include <array>

namespace gpurun {

std::string_view to_string(Effect effect) {
    constexpr std::array<std::string_view, 8> names{"broken",   "cannot-sleep",   "keeps-awake",
                                                    "wakes-it", "sleeps-lightly", "may-keep-awake",
                                                    "advice",   "harmless"};
    return names.at(static_cast<size_t>(effect));
}

void to_json(Json& json, const Change& change) {
    json = {{"action", change.kind == Change::Kind::create_file ? "create" : "set"},
            {"path", change.path},
            {"content", change.content}};
}

void to_json(Json& json, const Finding& finding) {
    json = {{"id", finding.id},         {"effect", to_string(finding.effect)},
            {"gpu", finding.gpu},       {"summary", finding.summary},
            {"remedy", finding.remedy}, {"command", finding.command},
            {"fix", finding.fix},       {"pids", finding.pids}};
}

} // namespace gpurun
