#include "base/files.h"
#include "tests/fuzz/targets/targets.h"
#include "tests/support/sandbox.h"

#include <gtest/gtest.h>

#include <random>

namespace gpurun {
namespace {

constexpr int mutants_per_seed = 300;

// A few edits of the kinds that break parsers: extreme numbers, stray bytes, repeats, gaps and a lost end.
std::string mutant_of(std::string bytes, std::mt19937& random) {
    for (size_t edits = 1 + random() % 4; edits > 0 && !bytes.empty(); --edits) {
        const size_t at = random() % bytes.size();
        const size_t length = std::min<size_t>(1 + random() % 8, bytes.size() - at);
        switch (random() % 8) {
        case 0:
            bytes.resize(at);
            break;
        case 1:
            bytes.erase(at, length);
            break;
        case 2:
            bytes.insert(at, bytes.substr(random() % bytes.size(), length * 8));
            break;
        case 3:
        case 4:
            bytes.replace(at, length, length, random() % 2 == 0 ? '\xff' : '\0');
            break;
        default:
            bytes[at] = static_cast<char>(random());
        }
    }
    return bytes;
}

Strings target_names() {
    Strings names;
    for (const auto& target : fuzz_targets())
        names.push_back(target.first);
    return names;
}

using Parser = testing::TestWithParam<std::string>;

TEST_P(Parser, AcceptsItsSeedsAndSurvivesTheirMutants) {
    const Sandbox sandbox;
    const Captured made = sandbox.run({source_path("tests/fuzz/make-seeds"), sandbox.path("seeds")});
    ASSERT_EQ(made.status, 0) << made.error;
    const std::string directory = sandbox.path("seeds/" + GetParam());
    const Strings names = list_directory(directory);
    ASSERT_FALSE(names.empty());

    const FuzzTarget target = fuzz_targets().at(GetParam());
    for (const std::string& name : names) {
        const std::string seed = must(read_file(formatted("{}/{}", directory, name)));
        EXPECT_TRUE(target(seed)) << name;
        for (int number = 0; number < mutants_per_seed; ++number) {
            std::mt19937 random(number);
            ASSERT_NO_THROW(target(mutant_of(seed, random))) << name << ", mutant " << number;
        }
    }
}

INSTANTIATE_TEST_SUITE_P(Seeded, Parser, testing::ValuesIn(target_names()),
                         [](const auto& name) { return name.param; });

} // namespace
} // namespace gpurun
