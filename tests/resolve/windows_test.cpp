#include "tests/resolve/commands.h"

namespace gpurun {
namespace {

using testing::HasSubstr;

class Windows : public Commands {
protected:
    void SetUp() override {
        if (!has("clang") || !has("lld-link"))
            GTEST_SKIP() << "needs clang and lld";
        copy("bin/editor", "bin/wine");
        build("d3d11.dll", "__declspec(dllexport) void draw(void) {}", "-shared -Wl,-noentry");
        build("game.exe", "__declspec(dllimport) void draw(void); void start(void) { draw(); }",
              "-Wl,d3d11.lib,-entry:start,-subsystem:console");
        build("notes.exe", "void start(void) {}");
    }

    void build(const std::string& file, const std::string& source,
               const std::string& flags = "-Wl,-entry:start,-subsystem:console",
               const std::string& processor = "x86_64") const {
        write("source.c", source);
        must_run(formatted("clang --target={}-windows-msvc -fuse-ld=lld -nostdlib source.c -o {} {}",
                           processor, file, flags));
    }
};

TEST_F(Windows, ImportsDecide) {
    EXPECT_EQ(need_of("wine game.exe"), "discrete");
    EXPECT_EQ(need_of("wine notes.exe"), "integrated");
}

TEST_F(Windows, EitherVendorsExportAsksForTheCardUnlessItIsZero) {
    for (const char* processor : {"x86_64", "i686"})
        for (const char* name : {"NvOptimusEnablement", "AmdPowerXpressRequestHighPerformance"})
            for (const int value : {1, 0}) {
                build("asks.exe",
                      formatted("__declspec(dllexport) int {} = {}; void start() {{}}", name, value),
                      "-Wl,-entry:start,-subsystem:console", processor);
                EXPECT_EQ(need_of("wine asks.exe"), value == 1 ? "discrete" : "integrated")
                    << processor << name;
            }
}

TEST_F(Windows, PathsAreReadAsWineReadsThem) {
    copy("game.exe", "prefix/drive_c/Program Files/Game/Game.exe");
    for (const std::string words :
         {R"('C:\Program Files\Game\Game.exe')", R"(start /d 'C:\Program Files\Game' Game.exe)",
          R"(start /wait 'c:\program files\GAME\game')"})
        EXPECT_EQ(need_of("env WINEPREFIX=$PWD/prefix wine " + words), "discrete") << words;
}

TEST_F(Windows, SteamsChainIsFollowedToTheGame) {
    for (const char* tool : {"steam-launch-wrapper", "reaper", "_v2-entry-point"})
        copy("bin/editor", formatted("steam/{}", tool));
    write("steam/Proton 9.0/proton", "#!/usr/bin/env python3\n", 0755);
    const std::string chain = "steam/steam-launch-wrapper -- steam/reaper SteamLaunch AppId=570 -- "
                              "steam/_v2-entry-point --verb=waitforexitandrun -- ";
    const std::string game = chain + "'steam/Proton 9.0/proton' waitforexitandrun $PWD/game.exe -novid";
    EXPECT_EQ(program_of(game), path("game.exe"));
    EXPECT_EQ(need_of(game), "discrete");
    EXPECT_EQ(program_of(chain + "solver"), path("bin/solver"));
    must_run("gpurunctl rule set --match steam 570 integrated");
    EXPECT_EQ(need_of(game), "integrated");
}

TEST_F(Windows, ATruncatedProgramGivesAReason) {
    must_run("head -c 200 game.exe >cut.exe");
    EXPECT_THAT(reasons_of("wine cut.exe"), HasSubstr("cut.exe as a Windows program"));
}

} // namespace
} // namespace gpurun
