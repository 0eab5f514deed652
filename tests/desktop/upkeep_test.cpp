#include "base/files.h"
#include "tests/desktop/desktop.h"

#include <gmock/gmock.h>

#include <filesystem>

namespace gpurun {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

struct Upkeep : testing::Test {
    Upkeep() {
        desktop.add_program("paint");
        desktop.add_entry("paint", "Exec=paint %f");
    }

    void install_copy() const {
        for (const std::string name : {"gpurun", "gpurunctl"})
            std::filesystem::copy_file(build_path("bin/" + name), sandbox.path("bin/" + name));
    }
    void uninstall_copy() const { sandbox.shell("rm bin/gpurun bin/gpurunctl"); }
    std::string unit(const std::string& type) const {
        return sandbox.path("home/.config/systemd/user/gpurun-desktop." + type);
    }
    // As systemd would when the path unit fires.
    int run_service() const {
        return sandbox.shell(DesktopEntry(must(read_file(unit("service")))).value("ExecStart", "Service"))
            .status;
    }

    Sandbox sandbox;
    Desktop desktop{sandbox};
};

TEST_F(Upkeep, StatusFollowsEachStep) {
    EXPECT_EQ(desktop.control("status")["enabled"], false);
    EXPECT_EQ(desktop.control("refresh")["enabled"], false);
    EXPECT_EQ(desktop.home_listing(), ".\n");
    EXPECT_EQ(desktop.control("enable")["in_session"], false);
    EXPECT_THAT(sandbox.run({"gpurunctl", "desktop", "status"}).output, HasSubstr("log out and in again"));
    desktop.enable_and_log_in();
    const Json state = desktop.control("status");
    EXPECT_EQ(state["in_session"], true);
    EXPECT_EQ(state["current"], true);
    desktop.add_entry("new", "Exec=paint");
    EXPECT_EQ(desktop.control("status")["current"], false);
}

TEST_F(Upkeep, UnitsAreValidAndWatchApplicationsRulesAndTheProgram) {
    desktop.add_entry("50% off/paint", "Exec=paint");
    desktop.control("enable");
    const std::string watch = must(read_file(unit("path")));
    for (const std::string& path :
         {sandbox.path("usr/applications"), sandbox.path("usr/applications/50%% off"),
          sandbox.path("home/.local/share/applications"), sandbox.path("etc/rules.d"),
          sandbox.path("home/.config/gpurun/rules.d"), build_path("bin/gpurunctl")})
        EXPECT_THAT(watch, HasSubstr("PathChanged=" + path + "\n"));
    EXPECT_THAT(must(read_file(sandbox.path("systemctl.log"))),
                StartsWith("--user daemon-reload\n--user restart gpurun-desktop.path\n"));

    sandbox.environment.set("XDG_RUNTIME_DIR", sandbox.path());
    const Captured verified =
        sandbox.run({"systemd-analyze", "--user", "--man=no", "verify", unit("path"), unit("service")});
    EXPECT_EQ(verified.status, 0) << verified.error;
    EXPECT_THAT(verified.error, testing::Not(HasSubstr("gpurun-desktop")));
}

TEST_F(Upkeep, ServiceFollowsApplicationsAndRewritesNothingElse) {
    const std::string old = desktop.add_entry("old", "Exec=paint");
    desktop.control("enable");
    const Strings identify{"stat", "-c", "%i %y", desktop.generated_path("paint")};
    const std::string identity = sandbox.run(identify).output;
    unlink(old.c_str());
    desktop.add_entry("new", "Exec=paint");
    EXPECT_EQ(run_service(), 0);
    EXPECT_EQ(list_directory(desktop.menu("applications")),
              (Strings{"mimeinfo.cache", "new.desktop", "paint.desktop"}));
    EXPECT_EQ(sandbox.run(identify).output, identity);
}

TEST_F(Upkeep, DisableLeavesTheHomeAsItWas) {
    sandbox.shell("mkdir -p home/.config/environment.d");
    sandbox.write("home/.config/systemd/user/other.service", "kept");
    desktop.add_entry("org.example.Game", "Exec=paint\nDBusActivatable=true");
    const std::string before = desktop.home_listing();
    desktop.enable_and_log_in();
    desktop.control("enable");
    desktop.control("disable");
    EXPECT_EQ(desktop.home_listing(), before);
    EXPECT_THAT(desktop.launch(desktop.lookup("paint")), StartsWith("paint\n"));
    EXPECT_EQ(desktop.control("disable")["enabled"], false);
}

TEST_F(Upkeep, WithoutThePackageEntriesLaunchAndThenGoAway) {
    install_copy();
    desktop.enable_and_log_in();
    uninstall_copy();
    EXPECT_EQ(desktop.launch(desktop.generated_path("paint")), "paint\ngpu=\noffload=\n");
    EXPECT_EQ(desktop.launch_action("paint", "gpurun-integrated"), "paint\ngpu=\noffload=\n");
    EXPECT_EQ(run_service(), 0);
    EXPECT_EQ(desktop.home_listing(), ".\n");
}

TEST_F(Upkeep, ShortcutsMadeFromGeneratedEntriesSurviveDisable) {
    desktop.enable_and_log_in();
    const std::string content = must(read_file(desktop.generated_path("paint")));
    const std::string copy = sandbox.write("home/.config/autostart/paint.desktop", content);
    const std::string link = sandbox.link("home/Desktop/paint.desktop", desktop.generated_path("paint"));
    EXPECT_EQ(desktop.control("disable")["copies"], Json::array({copy}));
    EXPECT_EQ(must(read_file(copy)), content);
    EXPECT_THAT(desktop.launch(copy), StartsWith("paint\n"));
    EXPECT_EQ(link_target(link), sandbox.path("usr/applications/paint.desktop"));

    sandbox.shell("rm -r home/.config/autostart home/Desktop");
    desktop.control("disable");
    EXPECT_EQ(desktop.home_listing(), ".\n");
}

TEST_F(Upkeep, FailedEnableNamesTheCauseAndLeavesNothing) {
    sandbox.write("home/.config/environment.d", "a file");
    const std::string before = desktop.home_listing();
    const Captured blocked = sandbox.run({"gpurunctl", "desktop", "enable"});
    EXPECT_EQ(blocked.status, 1);
    EXPECT_THAT(blocked.error, HasSubstr("environment.d"));
    EXPECT_EQ(desktop.home_listing(), before);

    sandbox.environment.set("XDG_DATA_HOME", sandbox.path("home/a:b"));
    EXPECT_THAT(sandbox.run({"gpurunctl", "desktop", "enable"}).error, HasSubstr("because of the ':'"));
    EXPECT_EQ(desktop.home_listing(), before);
}

TEST_F(Upkeep, ProfileScriptPutsTheMenuFirstOnce) {
    const std::string login =
        formatted(". {0}; . {0}; echo \"$XDG_DATA_DIRS\"", source_path("data/shell/profile.sh"));
    const std::string before = sandbox.environment.value("XDG_DATA_DIRS") + "\n";
    EXPECT_EQ(sandbox.shell(login).output, before);
    const std::string directory = desktop.control("enable")["directory"];
    EXPECT_EQ(sandbox.shell(login).output, directory + ":" + before);
}

} // namespace
} // namespace gpurun
