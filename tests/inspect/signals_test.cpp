#include "inspect/text_scanner.h"
#include "signals/catalogue.h"
#include "signals/weigh.h"
#include "tests/inspect/programs.h"

#include <random>
#include <regex>

namespace gpurun {
namespace {

using testing::Contains;
using testing::HasSubstr;

TEST(Catalogue, EverySignalIsWellFormed) {
    for (const Signal& signal : builtin_catalogue()) {
        SCOPED_TRACE(signal.id);
        EXPECT_THAT(signal.id, testing::MatchesRegex("[a-z0-9-]+"));
        EXPECT_THAT(signal.sentence, testing::MatchesRegex("[A-Z].*[^.]"));
        if (signal.kind != SignalKind::hint && signal.kind != SignalKind::host) {
            EXPECT_EQ(signal.weight > 0, signal.kind != SignalKind::light);
        }
        for (const auto& [source, patterns] : signal.patterns) {
            EXPECT_EQ(std::set(patterns.begin(), patterns.end()).size(), patterns.size());
            if (source == Source::calls || source == Source::text) {
                EXPECT_THAT(patterns, testing::Each(testing::MatchesRegex("[^*[]{4,}")))
                    << "these are scanned for";
            }
        }
    }
}

TEST(Catalogue, MistakesAreRefusedByName) {
    const std::string valid = "[[signal]]\nid = 'a'\nkind = '3d'\nweight = 1\nsentence = 'It is'\n";
    const auto refusal = [](const std::string& text) {
        const auto catalogue = parse_catalogue(text);
        return catalogue ? "accepted" : catalogue.error().message;
    };
    EXPECT_EQ(refusal(valid), "accepted");
    EXPECT_THAT(refusal(valid + "import = 'x'"), HasSubstr("\"import\" is unknown"));
    EXPECT_THAT(refusal(valid + "imports = [1]"), HasSubstr("\"imports\""));
    EXPECT_THAT(refusal(valid + "minimum = 0"), HasSubstr("\"minimum\""));
    EXPECT_THAT(refusal(valid + "needs = 'b'"), HasSubstr("there is no signal b"));
    EXPECT_THAT(refusal(valid + valid), HasSubstr("defined twice"));
    EXPECT_THAT(refusal("[[signal]]\nid = 'a'"), HasSubstr("\"kind\" is missing"));
}

TEST(Catalogue, GeneralLibrariesMatchWholeNames) {
    for (const char* name : {"libc.so.6", "libQt6Gui.so.6", "libgtk-4.so.1", "libSDL2_mixer-2.0.so.0"})
        EXPECT_TRUE(is_general_library(name)) << name;
    for (const char* name : {"libcore.so", "libmodel.so.1", "libzone.so", "libtorch_cuda.so", "renderer.so"})
        EXPECT_FALSE(is_general_library(name)) << name;
}

TEST(TextScanner, FindsWhatAPlainSearchFinds) {
    std::mt19937 random(1);
    const auto random_text = [&](size_t size) {
        std::string text(size, ' ');
        std::ranges::generate(text, [&] { return "aAb_\x7f"[random() % 6]; });
        return text;
    };
    TextScanner scanner;
    const std::string text = random_text(5000);
    std::set<std::pair<size_t, size_t>> expected;
    for (size_t i = 0; i < 50; ++i) {
        const std::string needle = random_text(4 + random() % 3);
        scanner.add(needle);
        const std::string lower = lowercase(text);
        for (size_t at = 0; (at = lower.find(lowercase(needle), at)) != std::string::npos; ++at)
            expected.emplace(i, at);
    }
    std::set<std::pair<size_t, size_t>> found;
    scanner.scan(text, [&](size_t needle, size_t position) { found.emplace(needle, position); });
    EXPECT_GT(found.size(), 50U);
    EXPECT_EQ(found, expected);
}

struct Sample {
    const Signal* signal;
    Source source;
};

// One for each way in which a signal can show in or around an ELF program.
std::vector<Sample> samples() {
    std::vector<Sample> all;
    for (const Signal& signal : builtin_catalogue())
        for (const auto& patterns : signal.patterns)
            if (patterns.first <= Source::words)
                all.push_back({&signal, patterns.first});
    return all;
}

class EachSignal : public Programs, public testing::WithParamInterface<Sample> {
protected:
    // Just enough facts to reach the signal's minimum.
    static Strings facts() {
        Strings texts = GetParam().signal->patterns.at(GetParam().source);
        texts.resize(GetParam().signal->minimum);
        for (std::string& text : texts) {
            text = std::regex_replace(text, std::regex(R"(\[(.)[^\]]*\])"), "$1");
            text = std::regex_replace(text, std::regex(R"(\{\})"), "sample");
            text = std::regex_replace(text, std::regex(R"(\*)"),
                                      GetParam().source == Source::dlopens ? ".1" : "1");
        }
        return texts;
    }

    std::string generate() const {
        const std::string path = "a/b/c/sample";
        switch (GetParam().source) {
        case Source::calls:
        case Source::imports:
            return program(path, source(facts()), {library("libstand-in.so", facts())});
        case Source::text:
        case Source::dlopens:
            return program(path, source({}, facts()));
        case Source::libraries:
            return program(path, source({}), {library(facts().front())});
        case Source::sections:
            return program(path, formatted("__attribute__((section(\"{}\"))) int x = 1;\n{}", facts().front(),
                                           source({})));
        case Source::files:
            sandbox.write("a/b/c/" + facts().front(), "");
            return program(path, source({}));
        case Source::assets:
            sandbox.write("a/b/c/models/sample" + facts().front(), "");
            return gl_program(path, sprite_calls());
        default:
            const char* key = GetParam().source == Source::categories ? "Categories"
                              : GetParam().source == Source::words    ? "Comment"
                                                                      : "MimeType";
            desktop_entry(sandbox.path(path), formatted("{}={};", key, join(facts(), ";")));
            return program(path, source({}));
        }
    }
};

TEST_P(EachSignal, IsFoundInAGeneratedProgramAndExplained) {
    const Signal& signal = *GetParam().signal;
    const Evidence seen = evidence(generate());
    const auto finding = std::ranges::find(seen.findings, signal.id, &Sighting::signal);
    ASSERT_NE(finding, seen.findings.end());

    Evidence alone{.findings = {*finding}};
    if (!signal.needs.empty())
        alone.findings.push_back({signal.needs.front()});
    EXPECT_THAT(weigh(alone, false).reasons, Contains(testing::StartsWith(signal.sentence + ": ")));
}

INSTANTIATE_TEST_SUITE_P(Catalogue, EachSignal, testing::ValuesIn(samples()), [](const auto& sample) {
    return formatted("{}_{}", std::regex_replace(sample.param.signal->id, std::regex("-"), "_"),
                     static_cast<int>(sample.param.source));
});

} // namespace
} // namespace gpurun
