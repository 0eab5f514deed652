#include "base/files.h"
#include "tests/support/sandbox.h"

#include <gmock/gmock.h>
#include <sys/stat.h>

namespace gpurun {
namespace {

using testing::HasSubstr;

class RuleCommand : public testing::Test {
protected:
    Captured rule(Strings words) {
        words.insert(words.begin(), {"gpurunctl", "rule"});
        return box.run(words);
    }

    // The file's text after a command that must succeed.
    std::string edited(std::string_view text, const Strings& words) {
        const std::string file = box.write(local, text);
        const Captured result = rule(words);
        EXPECT_EQ(result.status, 0) << result.error;
        return must(read_file(file));
    }

    Json listed() { return box.run_json({"gpurunctl", "rule", "list", "--json"})["rules"]; }

    Sandbox box;
    const std::string local = "home/.config/gpurun/rules.d/local.toml";
};

TEST_F(RuleCommand, SetListUnset) {
    const auto basis = [&] { return box.run_json({"gpurunctl", "explain", "--json", "true"})["basis"]; };
    EXPECT_EQ(basis(), "inspection");
    EXPECT_EQ(rule({"set", "--system", "true", "discrete"}).status, 0);
    EXPECT_EQ(basis(), "system-rule");
    EXPECT_EQ(rule({"set", "true", "Integrated"}).status, 0);
    EXPECT_EQ(basis(), "user-rule");
    EXPECT_EQ(listed().size(), 2);
    EXPECT_EQ(rule({"unset", "TRUE"}).status, 0);
    const Captured again = rule({"unset", "true"});
    EXPECT_EQ(again.status, 1);
    EXPECT_THAT(again.error, HasSubstr("--system"));
    EXPECT_EQ(basis(), "system-rule");
}

TEST_F(RuleCommand, TellsTheKindFromTheWord) {
    rule({"set", "./games/../game", "discrete"});
    rule({"set", "/usr/share/applications/org.example.App.desktop", "discrete"});
    rule({"set", "--match", "steam", "--on", "battery", "2280", "integrated"});
    const Json rules = listed();
    EXPECT_EQ(rules[0]["pattern"], box.path("game"));
    EXPECT_EQ(rules[1]["match"], "desktop");
    EXPECT_EQ(rules[2]["on"], "battery");
    EXPECT_EQ(rule({"unset", "--match", "desktop", "org.example.App"}).status, 0);
}

TEST_F(RuleCommand, SetChangesOnlyTheValue) {
    EXPECT_EQ(edited("\xEF\xBB\xBF# é\r\n[[rule]] # a\r\n  Name='é'\r\n  GPU  =  'host'  # b\r\n",
                     {"set", "é", "discrete"}),
              "\xEF\xBB\xBF# é\r\n[[rule]] # a\r\n  Name='é'\r\n  GPU  =  \"discrete\"  # b\r\n");
}

TEST_F(RuleCommand, SetAppendsWithTheFilesLineEndings) {
    EXPECT_EQ(edited("# one\r\n# two", {"set", "a", "host"}),
              "# one\r\n# two\r\n\r\n[[rule]]\r\nname = \"a\"\r\ngpu = \"host\"\r\n");
}

TEST_F(RuleCommand, UnsetKeepsEveryComment) {
    EXPECT_EQ(edited("# above\n[[rule]] # header\nname = 'a#b' # name\n  # between\ngpu = 'host'\n\n# below\n"
                     "[[rule]]\nname = 'c'\ngpu = 'host'",
                     {"unset", "a#b"}),
              "# above\n# header\n# name\n  # between\n\n# below\n[[rule]]\nname = 'c'\ngpu = 'host'");
}

TEST_F(RuleCommand, UnsetTakesOnePatternOutOfAList) {
    const auto with = [](std::string_view list) {
        return formatted("[[rule]]\ngpu = 'host'\nname = {}\n", list);
    };
    EXPECT_EQ(edited(with("['é', 'b', 'c']"), {"unset", "b"}), with("['é', 'c']"));
    EXPECT_EQ(edited(with("['a', 'b']"), {"unset", "b"}), with("['a']"));
    EXPECT_EQ(edited(with("[\n  'a', # one\n  'b',\n  'c',\n]"), {"unset", "b"}),
              with("[\n  'a', # one\n  'c',\n]"));
    EXPECT_EQ(edited(with("[\n  'a', # one\n  'b'\n]"), {"unset", "a"}), with("[\n  # one\n  'b'\n]"));
    EXPECT_EQ(edited(with("[ # only\n  'a',\n]"), {"unset", "a"}), "# only\n");
    EXPECT_EQ(edited(with("[1, 22]"), {"set", "22", "discrete"}),
              with("[1]") + "\n[[rule]]\nname = \"22\"\ngpu = \"discrete\"\n");
}

TEST_F(RuleCommand, SetThenUnsetLeavesTheFileAsItWas) {
    const std::string text = "# mine\n[[rule]]\nname = 'a'\ngpu = 'host'\n";
    EXPECT_EQ(edited(edited(text, {"set", "b", "discrete"}), {"unset", "b"}), text);
}

TEST_F(RuleCommand, APatternStaysText) {
    const std::string name = "a\"\\ $(x)\n[[rule]]\x1b#é";
    EXPECT_EQ(rule({"set", name, "discrete"}).status, 0);
    ASSERT_EQ(listed().size(), 1);
    EXPECT_EQ(listed()[0]["pattern"], name);
    EXPECT_THAT(rule({"list"}).output, testing::Not(HasSubstr("\x1b")));
    EXPECT_EQ(rule({"unset", name}).status, 0);
}

TEST_F(RuleCommand, ADotfileStaysLinkedAndKeepsItsMode) {
    const std::string target = box.write("dotfiles/gpu.toml", "[[rule]]\nname = 'a'\ngpu = 'host'\n", 0600);
    const std::string link = box.link("home/.config/gpurun/rules.d/gpu.toml", target);
    EXPECT_EQ(rule({"set", "a", "discrete"}).status, 0);
    EXPECT_EQ(link_target(link), target);
    EXPECT_THAT(must(read_file(target)), HasSubstr("discrete"));
    EXPECT_EQ(box.run({"stat", "-c", "%a", target}).output, "600\n");
}

TEST_F(RuleCommand, ParallelEditsAllArrive) {
    box.shell("for i in $(seq 16); do gpurunctl rule set app$i discrete & done; wait");
    EXPECT_EQ(listed().size(), 16);
}

TEST_F(RuleCommand, AFileThatCannotBeEditedSafelyIsLeftAlone) {
    for (const char* text : {"version = 2\n", "rule = [{name = 'b', gpu = 'host'}]\n"}) {
        const std::string file = box.write(local, text);
        const Captured result = rule({"set", "a", "discrete"});
        EXPECT_EQ(result.status, 1) << text;
        EXPECT_THAT(result.error, HasSubstr("nothing was changed"));
        EXPECT_EQ(must(read_file(file)), text);
    }
}

TEST_F(RuleCommand, BadWordsAreBadUsage) {
    for (const Strings& words :
         {Strings{"set", "a", "fast"}, Strings{"set", "", "host"}, Strings{"set", "\xff", "host"},
          Strings{"set", "--on", "ac", "a", "host"}, Strings{"set", "--match", "steam", "doom", "host"}})
        EXPECT_EQ(rule(words).status, 2) << shell_join(words);
    EXPECT_FALSE(path_exists(box.path(local)));
}

TEST_F(RuleCommand, ListReportsABrokenFileAndStillLists) {
    box.write("etc/rules.d/broken.toml", "\n\nnonsense\n");
    rule({"set", "a", "discrete"});
    const Captured result = rule({"list"});
    EXPECT_EQ(result.status, 1);
    EXPECT_THAT(result.error, testing::MatchesRegex("gpurunctl: [^\n]*broken.toml:3: [^\n]*\n"));
    EXPECT_THAT(result.output, HasSubstr("local.toml:3"));
}

} // namespace
} // namespace gpurun
