#include "cache/encoding.h"

#include <algorithm>
#include <array>
#include <cstring>

namespace gpurun {
namespace {

// Raise this with any change to the layout: a launcher can meet a newer worker during an upgrade.
constexpr uint64_t layout_version = 1;

constexpr std::array decision_flags{&Decision::compute, &Decision::light, &Decision::host,
                                    &Decision::sandboxed, &Decision::interpreted};

uint64_t checksum(std::string_view bytes) {
    return std::hash<std::string_view>{}(bytes) + layout_version;
}

} // namespace

void Encoder::number(uint64_t value) {
    bytes_.append(reinterpret_cast<const char*>(&value), sizeof value);
}

void Encoder::text(std::string_view value) {
    number(value.size());
    bytes_ += value;
}

void Encoder::texts(const Strings& values) {
    number(values.size());
    for (const std::string& value : values)
        text(value);
}

void Encoder::decision(const Decision& value) {
    number(static_cast<uint64_t>(value.verdict));
    number(static_cast<uint64_t>(value.basis));
    for (const auto flag : decision_flags)
        number(value.*flag ? 1 : 0);
    text(value.program);
    texts(value.reasons);
    texts(value.warnings);
}

void Encoder::decisions(const Decisions& value) {
    decision(value.on_mains);
    if (value.on_battery != value.on_mains)
        decision(value.on_battery);
}

uint64_t Encoder::hash() const {
    return checksum(bytes_);
}

std::string Encoder::record() const {
    Encoder framed;
    framed.number(hash());
    framed.text(bytes_);
    return std::move(framed.bytes_);
}

std::string_view Decoder::take(uint64_t size) {
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(taken.size());
    return taken;
}

uint64_t Decoder::number() {
    uint64_t value = 0;
    if (const std::string_view bytes = take(sizeof value); bytes.size() == sizeof value)
        std::memcpy(&value, bytes.data(), sizeof value);
    return value;
}

std::string_view Decoder::text() {
    return take(number());
}

Strings Decoder::texts() {
    Strings values;
    for (uint64_t count = number(); count > 0 && !rest_.empty(); --count)
        values.emplace_back(text());
    return values;
}

Decision Decoder::decision() {
    Decision value;
    value.verdict = number() == 0 ? Verdict::integrated : Verdict::discrete;
    value.basis = static_cast<Basis>(std::min(number(), static_cast<uint64_t>(Basis::inspection)));
    for (const auto flag : decision_flags)
        value.*flag = number() != 0;
    value.program = text();
    value.reasons = texts();
    value.warnings = texts();
    return value;
}

Decisions Decoder::decisions() {
    const Decision on_mains = decision();
    return {on_mains, rest_.empty() ? on_mains : decision()};
}

std::optional<std::string_view> Decoder::record() {
    const uint64_t expected = number();
    const std::string_view content = text();
    if (content.empty() || checksum(content) != expected)
        return std::nullopt;
    return content;
}

} // namespace gpurun
