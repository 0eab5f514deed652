#pragma once

#include "model/evidence.h"
#include "signals/catalogue.h"

#include <unordered_map>

namespace gpurun {

// Holds facts about a program against the patterns of the catalogue.
class Matcher {
public:
    explicit Matcher(const Catalogue& catalogue);

    const Catalogue& catalogue() const { return catalogue_; }
    // Every pattern of one source, once.
    std::vector<std::string_view> patterns(Source source) const;

    // Whether some pattern of the source matches.
    bool knows(Source source, std::string_view fact) const;
    // The same, and records the matches. `shown` stands for the fact in the explanation.
    bool offer(Source source, std::string_view fact, std::string_view shown = {});

    // The signals that have reached their minimum.
    std::vector<Sighting> findings() const;

private:
    struct Pattern {
        const std::string* text;
        size_t signal;
    };
    struct Glob {
        std::string_view prefix; // Up to the first wildcard.
        Pattern pattern;
    };
    struct Index {
        std::unordered_multimap<std::string_view, Pattern> literals;
        std::vector<Glob> globs;
    };
    std::vector<Pattern> matching(Source source, std::string_view fact) const;

    const Catalogue& catalogue_;
    std::map<Source, Index> indexes_;
    // For each signal, the first fact that matched each of its patterns.
    std::vector<std::map<const std::string*, std::string>> matches_;
};

} // namespace gpurun
