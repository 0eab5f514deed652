#pragma once

#include "model/decision.h"

#include <cstdint>

// The bytes in which decisions are cached and passed to the launcher. Parsing JSON would double a lookup's
// cost, and these never outlive the build that wrote them.
namespace gpurun {

class Encoder {
public:
    void number(uint64_t value);
    void text(std::string_view value);
    void texts(const Strings& values);
    void decisions(const Decisions& value); // Must come last.

    const std::string& bytes() const { return bytes_; }
    uint64_t hash() const;
    // The bytes as a record, which tells its own length and shows any damage.
    std::string record() const;

private:
    void decision(const Decision& value);
    std::string bytes_;
};

// Past the end of its bytes it gives zeros and empty texts.
class Decoder {
public:
    explicit Decoder(std::string_view bytes) : rest_(bytes) {}

    uint64_t number();
    std::string_view text();
    Strings texts();
    Decisions decisions();
    // The content of the next record, unless it is missing or damaged.
    std::optional<std::string_view> record();

    std::string_view rest() const { return rest_; }

private:
    Decision decision();
    std::string_view take(uint64_t size);
    std::string_view rest_;
};

} // namespace gpurun
