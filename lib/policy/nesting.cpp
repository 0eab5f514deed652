#include "policy/nesting.h"

#include "base/format.h"

namespace gpurun {
namespace {

// NAME=VALUE;... for variables that were unset, and NAME=VALUE=EARLIER;... for the others. It has no quotes
// or spaces of its own, so it survives tools that pass the environment through a shell.
constexpr std::string_view record_name = "GPURUN_STEERING";

std::string escaped(std::string_view text) {
    std::string result;
    for (const char c : text)
        result += c == '%' || c == ';' || c == '=' ? formatted("%{:02x}", c) : std::string(1, c);
    return result;
}

std::string unescaped(std::string_view text) {
    std::string result;
    for (size_t i = 0; i < text.size(); ++i) {
        const auto byte = text[i] == '%' ? parse_integer<char>(text.substr(i + 1, 2), 16) : std::nullopt;
        result += byte.value_or(text[i]);
        i += byte ? 2 : 0;
    }
    return result;
}

// Takes the text up to the next '=' off `rest`; nothing once it is used up.
std::optional<std::string> next_field(std::optional<std::string_view>& rest) {
    if (!rest)
        return std::nullopt;
    const size_t end = rest->find('=');
    std::string field = unescaped(rest->substr(0, end));
    rest = end == std::string_view::npos ? std::nullopt : std::optional(rest->substr(end + 1));
    return field;
}

} // namespace

void remember_steering(const Environment& original, Environment& steered) {
    Strings changes;
    for (const auto& [name, value] : steered.changes_from(original)) {
        if (!value)
            continue;
        const auto earlier = original.get(name);
        changes.push_back(name + "=" + escaped(*value) + (earlier ? "=" + escaped(*earlier) : ""));
    }
    if (!changes.empty())
        steered.set(record_name, join(changes, ";"));
}

void undo_steering(Environment& environment) {
    const std::string record = environment.value(record_name);
    environment.unset(record_name);
    for (const std::string_view change : split(record, ";")) {
        std::optional rest = change;
        const std::string name = next_field(rest).value_or("");
        const auto value = next_field(rest);
        if (!value || environment.get(name) != value)
            continue;
        if (const auto earlier = next_field(rest))
            environment.set(name, *earlier);
        else
            environment.unset(name);
    }
}

} // namespace gpurun
