#include "base/files.h"
#include "cache/decision_cache.h"
#include "cache/fingerprint.h"
#include "tests/support/sandbox.h"

#include <gmock/gmock.h>

#include <filesystem>

namespace gpurun {
namespace {

class Store : public testing::Test {
protected:
    // As if inspection had begun well after every file was written.
    void store() { cache.store(command, inputs, decisions, {.tv_sec = time(nullptr) + 30}); }
    bool hits() { return cache.find(command) == decisions; }
    bool hits(const Strings& argv) {
        return cache.find({argv, command.directory, command.environment}).has_value();
    }
    std::string only_file() { return directory + "/" + list_directory(directory).at(0); }

    Sandbox box;
    const std::string directory = box.path("home/.cache/gpurun/decisions");
    Command command{{"editor", "a.txt"}, "/work", box.environment};
    Inputs inputs;
    Decisions decisions{
        {.verdict = Verdict::discrete, .compute = true, .program = "p", .reasons = {"one", "two"}},
        {.basis = Basis::history, .light = true, .interpreted = true, .warnings = {"three"}}};
    DecisionCache cache{box.environment, box.write("gpurunctl", "")};
};

TEST_F(Store, NoticesEveryKindOfChangeToAFile) {
    const std::string file = box.path("deep/er/file");
    inputs.paths = {file};
    for (const char* change :
         {"mkdir -p deep/er; echo one >deep/er/file",
          "cp -p deep/er/file old; sleep 0.02; echo two >deep/er/file; touch -r old deep/er/file",
          "sleep 0.02; chmod +x deep/er/file", "ln -sf ../../old deep/er/file", "rm old", "echo back >old",
          "echo upgraded >gpurunctl"}) {
        store();
        ASSERT_TRUE(hits());
        box.shell(change);
        EXPECT_FALSE(hits()) << change;
    }
}

TEST_F(Store, ManyAbsentFilesCostOneLookAtTheirDirectory) {
    box.shell("mkdir lib; touch -d yesterday lib");
    for (int i = 0; i < 50; ++i)
        inputs.paths.insert(box.path(formatted("lib/sub{}/lib.so", i)));
    EXPECT_EQ(paths_to_watch(inputs.paths), box.path("lib") + '\0');
    store();
    ASSERT_TRUE(hits());
    box.write("lib/sub7/lib.so", "");
    EXPECT_FALSE(hits());
}

TEST_F(Store, OnlyTheVariablesAndDirectoryThatWereUsedMatter) {
    inputs.variables["USED"];
    store();
    command.environment.set("OTHER", "1");
    command.directory = "/elsewhere";
    EXPECT_TRUE(hits());
    command.environment.set("USED", "");
    EXPECT_FALSE(hits());

    inputs.working_directory = true;
    store();
    EXPECT_TRUE(hits());
    command.directory = "/third";
    EXPECT_FALSE(hits());
    command.environment.unset("USED");
    EXPECT_TRUE(hits()) << "the first record is kept beside the second";
}

TEST_F(Store, EveryWordMattersUnlessInspectionSaysOtherwise) {
    store();
    EXPECT_TRUE(hits({"editor", "a.txt"}));
    for (const Strings& other :
         {Strings{"editor"}, Strings{"editor", "b.txt"}, Strings{"editor", "a.txt", "b.txt"}})
        EXPECT_FALSE(hits(other)) << shell_join(other);
    command.argv.resize(40, "word");
    store();
    EXPECT_TRUE(hits());
}

TEST_F(Store, LaterWordsMatterOnlyWhenTheyAreTelling) {
    inputs.leading_words = 1;
    inputs.telling_fragments = {"nvenc"};
    command.argv = {"editor", "h264_nvenc"};
    store();
    EXPECT_TRUE(hits());
    EXPECT_FALSE(hits({"editor", "b.txt"}));
    command.argv = {"editor", "a.txt"};
    store();
    EXPECT_TRUE(hits({"editor"}));
    EXPECT_TRUE(hits({"editor", "-n", "b.txt"}));
    EXPECT_FALSE(hits({"editor", "b.txt", "HEVC_NVENC"}));
}

TEST_F(Store, ADecisionCanExpire) {
    inputs.valid_until = time(nullptr) + 1000;
    store();
    EXPECT_TRUE(hits());
    inputs.valid_until = time(nullptr);
    store();
    EXPECT_FALSE(hits());
}

TEST_F(Store, WhatChangedDuringInspectionIsNotStored) {
    const timespec began = file_clock_now();
    inputs.paths = {box.write("program", "")};
    cache.store(command, inputs, decisions, began);
    EXPECT_FALSE(hits());
}

TEST_F(Store, AnyDamageIsAMiss) {
    store();
    const std::string file = only_file();
    const std::string good = must(read_file(file));
    for (size_t i = 0; i < good.size(); ++i) {
        std::string flipped = good;
        flipped[i] ^= 0x40;
        for (const std::string& damaged : {flipped, good.substr(0, i)}) {
            must(replace_file(file, damaged, 0600));
            // A length that overshoots the end of the file loses nothing.
            const auto found = cache.find(command);
            EXPECT_TRUE(!found || found == decisions) << i;
        }
    }
    box.shell(formatted("rm {0}; mkfifo {0}", file));
    EXPECT_FALSE(hits());
    store();
    EXPECT_TRUE(hits());
}

TEST_F(Store, IsPrivateAndHoldsNoArgumentOrValue) {
    command.argv.emplace_back("--password=secret");
    command.environment.set("TOKEN", "secret");
    inputs.variables["TOKEN"] = "secret";
    store();
    EXPECT_THAT(must(read_file(only_file())), testing::Not(testing::HasSubstr("secret")));
    EXPECT_EQ(box.run({"stat", "-c", "%a", directory, only_file()}).output, "700\n600\n");
}

TEST_F(Store, StaysBounded) {
    for (size_t i = 0; i < DecisionCache::most_files + 20; ++i) {
        command.argv.back() = std::to_string(i);
        store();
    }
    EXPECT_LE(list_directory(directory).size(), DecisionCache::most_files);
    EXPECT_TRUE(hits());
}

TEST_F(Store, RootKeepsOutOfAnotherUsersHome) {
    if (geteuid() != 0)
        GTEST_SKIP() << "needs root";
    store();
    box.shell("chown -R 12345 home");
    EXPECT_FALSE(hits());
    std::filesystem::remove_all(box.path("home/.cache"));
    store();
    EXPECT_THAT(list_directory(box.path("home")), testing::IsEmpty());
}

} // namespace
} // namespace gpurun
