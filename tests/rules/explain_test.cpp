#include "tests/cache/programs.h"
#include "tests/support/sandbox.h"

#include <gmock/gmock.h>

namespace gpurun {
namespace {

using testing::HasSubstr;

class Explain : public testing::Test {
protected:
    Json explain(Strings words) {
        words.insert(words.begin(), {"gpurunctl", "explain", "--json"});
        return box.run_json(words);
    }

    Sandbox box;
};

TEST_F(Explain, GivesTheVerdictWithItsReasons) {
    box.compile("bin/solver", cuda_source);
    const Json answer = explain({"solver", "--no-rules", "-x"});
    EXPECT_EQ(answer["verdict"], "discrete");
    EXPECT_EQ(answer["compute"], true);
    EXPECT_EQ(answer["program"], box.path("bin/solver"));
    const std::string text = box.run({"gpurunctl", "explain", "--", "solver"}).output;
    ASSERT_GE(answer["reasons"].size(), 2);
    for (const std::string reason : answer["reasons"])
        EXPECT_THAT(text, HasSubstr(reason));
}

TEST_F(Explain, HasTheShellsStatusForACommandThatCannotRun) {
    const Captured missing = box.run({"gpurunctl", "explain", "no-such-program"});
    EXPECT_EQ(missing.status, 127);
    EXPECT_THAT(missing.error, testing::MatchesRegex("gpurunctl: [^\n]*no-such-program[^\n]*\n"));
    EXPECT_EQ(box.run({"gpurunctl", "explain", box.write("notes", "text")}).status, 126);
    EXPECT_EQ(box.run({"gpurunctl", "explain", "--root", "nowhere", "true"}).status, 1);
    EXPECT_EQ(box.run({"gpurunctl", "explain"}).status, 2);
}

TEST_F(Explain, NoRulesLeavesOutRulesButNotTheDesktopEntry) {
    box.compile("bin/steam", plain_source);
    box.write("home/.local/share/applications/steam.desktop",
              "[Desktop Entry]\nType=Application\nName=Steam\nExec=steam %U\nPrefersNonDefaultGPU=true\n");
    EXPECT_EQ(explain({"steam"})["basis"], "host");
    box.run({"gpurunctl", "rule", "set", "steam", "integrated"});
    EXPECT_EQ(explain({"--no-rules", "steam"})["basis"], "desktop-entry");
}

TEST_F(Explain, ARuleCanDependOnThePowerSupply) {
    box.run({"gpurunctl", "rule", "set", "--on", "mains", "true", "discrete"});
    EXPECT_EQ(explain({"--on", "mains", "true"})["verdict"], "discrete");
    EXPECT_EQ(explain({"--on", "battery", "true"})["verdict"], "integrated");
}

TEST_F(Explain, NothingOfThisSessionLeaksIntoASysroot) {
    box.compile("root/usr/bin/app", plain_source);
    box.compile("root/decoy/app", cuda_source);
    box.write("root/decoy/applications/app.desktop",
              "[Desktop Entry]\nType=Application\nName=App\nExec=/usr/bin/app\nPrefersNonDefaultGPU=true\n");
    const Json clean = explain({"--root", "root", "app"});
    EXPECT_EQ(clean["program"], "/usr/bin/app");
    box.environment.set("PATH", "/decoy:" + box.environment.value("PATH"));
    for (const char* name : {"LD_LIBRARY_PATH", "XDG_DATA_DIRS", "XDG_DATA_HOME", "PYTHONPATH"})
        box.environment.set(name, "/decoy");
    box.environment.set("DRI_PRIME", "1");
    EXPECT_EQ(explain({"--root", "root", "app"}), clean);
}

TEST_F(Explain, MentionsInheritedOffloadVariables) {
    box.environment.set("__NV_PRIME_RENDER_OFFLOAD", "1");
    const Json answer = explain({"true"});
    EXPECT_EQ(answer["verdict"], "integrated");
    EXPECT_EQ(answer["inherited"], Json::array({"__NV_PRIME_RENDER_OFFLOAD=1"}));
    EXPECT_THAT(box.run({"gpurunctl", "explain", "true"}).output,
                HasSubstr("inherited __NV_PRIME_RENDER_OFFLOAD=1"));
}

TEST_F(Explain, ABrokenFileIsOneLineEveryTimeAndStopsNothing) {
    box.write("home/.config/gpurun/config.toml", "[learning]\nenabled = maybe\n");
    for (const Strings& command :
         {Strings{"gpurunctl", "explain", "echo"}, Strings{"gpurun", "echo", "started"},
          Strings{"gpurun", "echo", "started"}}) {
        const Captured result = box.run(command);
        EXPECT_EQ(result.status, 0);
        EXPECT_NE(result.output, "");
        EXPECT_THAT(result.error, testing::MatchesRegex("[^\n]*config.toml:2: [^\n]*\n"));
    }
}

} // namespace
} // namespace gpurun
