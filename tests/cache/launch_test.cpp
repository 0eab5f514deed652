#include "base/files.h"
#include "tests/cache/programs.h"
#include "tests/support/sandbox.h"

#include <gmock/gmock.h>

namespace gpurun {
namespace {

class CachedLaunch : public testing::Test {
protected:
    Json explain(Strings argv) {
        argv.insert(argv.begin(), {"gpurunctl", "explain", "--json", "--"});
        return box.run_json(argv);
    }

    // Repeats, because files that are only milliseconds old are not trusted.
    std::string cached_verdict(const Strings& argv) {
        Json answer;
        EXPECT_TRUE(eventually([&] { return (answer = explain(argv))["cached"] == true; }));
        return answer["verdict"];
    }

    void expect_start(const std::string& launch = "gpurun echo started") {
        const Captured result = box.shell(launch);
        EXPECT_EQ(result.output, "started\n") << launch;
        EXPECT_EQ(result.error, "") << launch;
    }

    Sandbox box;
};

TEST_F(CachedLaunch, TheLauncherFillsTheCacheThatExplainReads) {
    box.compile("bin/app", plain_source);
    box.environment.set("LD_PRELOAD", "libm.so.6");
    const std::string directory = box.path("home/.cache/gpurun/decisions");
    ASSERT_TRUE(eventually([&] { return box.run({"gpurun", "app"}).status == 0 && path_exists(directory); }));
    EXPECT_EQ(explain({"app"})["cached"], true);
}

TEST_F(CachedLaunch, NoticesAChangedProgramScriptOrSearchPath) {
    box.compile("bin/app", plain_source);
    box.compile("other/app", plain_source);
    box.write("bin/wrapper", "#!/bin/sh\nexec app \"$@\"\n", 0755);
    EXPECT_EQ(cached_verdict({"wrapper"}), "integrated");
    box.compile("bin/app", cuda_source);
    EXPECT_EQ(cached_verdict({"wrapper"}), "discrete");
    box.write("bin/wrapper", "#!/bin/sh\nexec true\n", 0755);
    EXPECT_EQ(cached_verdict({"wrapper"}), "integrated");

    EXPECT_EQ(cached_verdict({"app"}), "discrete");
    box.environment.set("PATH", box.path("other:") + box.environment.value("PATH"));
    EXPECT_EQ(cached_verdict({"app"}), "integrated");
}

TEST_F(CachedLaunch, NoticesAChangedOrShadowedLibrary) {
    box.compile("lib/libwork.so", plain_source, {"-shared", "-fPIC"});
    box.compile("bin/app", plain_source,
                {"-Wl,--no-as-needed,--enable-new-dtags,-rpath,$ORIGIN/../lib", "-Llib", "-lwork"});
    box.environment.set("LD_LIBRARY_PATH", box.path("first"));
    EXPECT_EQ(cached_verdict({"app"}), "integrated");
    box.compile("lib/libwork.so", cuda_source, {"-shared", "-fPIC"});
    EXPECT_EQ(cached_verdict({"app"}), "discrete");
    box.compile("first/libwork.so", plain_source, {"-shared", "-fPIC"});
    EXPECT_EQ(cached_verdict({"app"}), "integrated");
}

TEST_F(CachedLaunch, NoticesRulesSettingsAndHistory) {
    const std::string app = box.compile("bin/app", plain_source);
    EXPECT_EQ(cached_verdict({"app"}), "integrated");
    box.write(
        "home/.local/state/gpurun/history.json",
        formatted(
            R"({{"version":1,"programs":[{{"program":"{}","cuda":false,"learned":1,"confirmed":{}}}]}})", app,
            time(nullptr)));
    EXPECT_EQ(cached_verdict({"app"}), "discrete");
    box.write("etc/config.toml", "[learning]\nenabled = false\n");
    EXPECT_EQ(cached_verdict({"app"}), "integrated");
    box.write("etc/rules.d/a.toml", "[[rule]]\nname = 'app'\ngpu = 'discrete'\n");
    EXPECT_EQ(cached_verdict({"app"}), "discrete");
    box.shell("echo \"[[rule]]\nname = 'app'\ngpu = 'integrated'\" >>etc/rules.d/a.toml");
    EXPECT_EQ(cached_verdict({"app"}), "integrated");
}

TEST_F(CachedLaunch, AFileNameIsNoMissButAnArgumentThatAsksForTheGpuIs) {
    box.compile("bin/ffmpeg", plain_source);
    EXPECT_EQ(cached_verdict({"ffmpeg", "-i", "a.mkv"}), "integrated");
    EXPECT_EQ(explain({"ffmpeg", "-i", "b.mkv"})["cached"], true);
    EXPECT_EQ(explain({"ffmpeg", "-hwaccel", "cuda", "-i", "b.mkv"})["verdict"], "discrete");
}

TEST_F(CachedLaunch, ParallelLaunchesAllStart) {
    const Captured result =
        box.shell("for i in $(seq 24); do PATH=$PATH:/$((i % 8)) gpurun echo x & done; wait");
    EXPECT_EQ(std::ranges::count(result.output, 'x'), 24);
    EXPECT_EQ(result.error, "");
    EXPECT_EQ(cached_verdict({"echo", "x"}), "integrated");
}

TEST_F(CachedLaunch, NeedsNoWritableHome) {
    box.write("file", "");
    expect_start("HOME=$PWD/file gpurun echo started");
    expect_start("HOME=/proc gpurun echo started");
    expect_start("env -u HOME gpurun echo started");
    expect_start("ulimit -f 0; gpurun echo started"); // Writes fail as on a full disk.
    EXPECT_THAT(list_directory(box.path("home/.cache/gpurun/decisions")), testing::IsEmpty());
}

TEST_F(CachedLaunch, TheProgramStartsWhateverBecomesOfTheWorker) {
    box.run({"install", "-D", build_path("bin/gpurun"), "bin/gpurun"});
    expect_start();
    for (const char* worker : {"kill -SEGV $$", "echo nonsense", "exec sleep 600"}) {
        box.write("bin/gpurunctl", formatted("#!/bin/sh\n{}\n", worker), 0755);
        expect_start();
    }
}

TEST_F(CachedLaunch, AGamesOldLibrariesDoNotBreakInspection) {
    box.compile("old/libsystemd.so.0", plain_source, {"-shared", "-fPIC"});
    box.compile("bin/app", cuda_source);
    EXPECT_THAT(box.shell("LD_LIBRARY_PATH=$PWD/old gpurun -n app").error, testing::HasSubstr("It computes"));
}

} // namespace
} // namespace gpurun
