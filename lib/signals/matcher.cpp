#include "signals/matcher.h"

#include <algorithm>

namespace gpurun {
namespace {

constexpr size_t examples_shown = 4;

} // namespace

Matcher::Matcher(const Catalogue& catalogue) : catalogue_(catalogue), matches_(catalogue.size()) {
    for (size_t signal = 0; signal < catalogue.size(); ++signal) {
        for (const auto& [source, patterns] : catalogue[signal].patterns) {
            Index& index = indexes_[source];
            for (const std::string& text : patterns) {
                if (const size_t wildcard = text.find_first_of("*["); wildcard != std::string::npos)
                    index.globs.push_back({std::string_view(text).substr(0, wildcard), {&text, signal}});
                else
                    index.literals.emplace(text, Pattern{&text, signal});
            }
        }
    }
}

std::vector<std::string_view> Matcher::patterns(Source source) const {
    std::vector<std::string_view> texts;
    if (const auto index = indexes_.find(source); index != indexes_.end())
        for (const auto& literal : index->second.literals)
            if (texts.empty() || texts.back() != literal.first) // Equal keys are neighbours.
                texts.push_back(literal.first);
    return texts;
}

std::vector<Matcher::Pattern> Matcher::matching(Source source, std::string_view fact) const {
    std::vector<Pattern> found;
    const auto index = indexes_.find(source);
    if (index == indexes_.end())
        return found;
    for (auto [literal, end] = index->second.literals.equal_range(fact); literal != end; ++literal)
        found.push_back(literal->second);
    for (const Glob& glob : index->second.globs)
        if (fact.starts_with(glob.prefix) && matches_glob(*glob.pattern.text, std::string(fact)))
            found.push_back(glob.pattern);
    return found;
}

bool Matcher::knows(Source source, std::string_view fact) const {
    return !matching(source, fact).empty();
}

bool Matcher::offer(Source source, std::string_view fact, std::string_view shown) {
    const std::vector<Pattern> found = matching(source, fact);
    for (const Pattern& pattern : found)
        matches_[pattern.signal].try_emplace(pattern.text, shown.empty() ? fact : shown);
    return !found.empty();
}

std::vector<Sighting> Matcher::findings() const {
    std::vector<Sighting> findings;
    for (size_t signal = 0; signal < catalogue_.size(); ++signal) {
        Strings facts;
        for (const auto& match : matches_[signal])
            facts.push_back(match.second);
        std::ranges::sort(facts);
        facts.erase(std::unique(facts.begin(), facts.end()), facts.end());
        if (std::ssize(facts) < catalogue_[signal].minimum)
            continue;
        std::string detail = join(std::span(facts).first(std::min(facts.size(), examples_shown)), ", ");
        if (facts.size() > examples_shown)
            detail += formatted(" and {} more", facts.size() - examples_shown);
        findings.push_back({catalogue_[signal].id, std::move(detail)});
    }
    return findings;
}

} // namespace gpurun
