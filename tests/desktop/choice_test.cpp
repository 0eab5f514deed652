#include "base/files.h"
#include "tests/desktop/desktop.h"
#include "tests/simulator/simulation.h"

#include <gmock/gmock.h>

namespace gpurun {
namespace {

using testing::EndsWith;

const std::string on_discrete = "gpu=0000:01:00.0\noffload=1\n";
const std::string on_integrated = "gpu=0000:00:02.0\noffload=\n";

struct MenuChoice : testing::Test {
    MenuChoice() { desktop.add_program("paint"); }

    std::string launch(const std::string& id = "paint") const { return desktop.launch(desktop.lookup(id)); }
    void set_rule(const std::string& verdict) const {
        ASSERT_EQ(laptop.run({"gpurunctl", "rule", "set", "paint", verdict}).status, 0);
    }

    Simulation laptop{"laptop"};
    Desktop desktop{laptop};
};

TEST_F(MenuChoice, FollowsRulesAtOnceAndOffersTheIntegratedGpu) {
    desktop.add_entry("paint",
                      "Exec=paint %U\nActions=new;\n[Desktop Action new]\nName=New\nExec=paint --new");
    desktop.enable_and_log_in();
    EXPECT_THAT(launch(), EndsWith(on_integrated));
    EXPECT_EQ(laptop.wakes("0000:01:00.0"), 0U);
    set_rule("discrete");
    EXPECT_THAT(launch(), EndsWith(on_discrete));
    EXPECT_THAT(desktop.launch_action("paint", "new"), EndsWith(on_discrete));
    EXPECT_THAT(desktop.launch_action("paint", "gpurun-integrated"), EndsWith(on_integrated));
}

TEST_F(MenuChoice, RespectsTheDesktopsOwnDiscreteChoice) {
    desktop.add_entry("paint", "Exec=paint");
    set_rule("integrated");
    desktop.enable_and_log_in();
    EXPECT_THAT(
        laptop
            .run({"switcherooctl", "launch", "sh", "-c", "gio launch \"$0\" | cat", desktop.lookup("paint")})
            .output,
        EndsWith(on_discrete));
}

TEST_F(MenuChoice, TakesOverTheEntrysPreferenceSoThatRulesOutrankIt) {
    desktop.add_entry("paint", "Exec=paint\nPrefersNonDefaultGPU=true");
    desktop.enable_and_log_in();
    EXPECT_FALSE(desktop.generated("paint").prefers_discrete_gpu());
    EXPECT_THAT(launch(), EndsWith(on_discrete));
    set_rule("integrated");
    EXPECT_THAT(launch(), EndsWith(on_integrated));
}

TEST_F(MenuChoice, LeavesSteamsPreferenceToTheDesktopUntilARuleSaysOtherwise) {
    desktop.add_program("steam");
    desktop.add_entry("steam", "Exec=steam %U\nPrefersNonDefaultGPU=true");
    desktop.enable_and_log_in();
    EXPECT_TRUE(desktop.generated("steam").prefers_discrete_gpu());
    EXPECT_THAT(launch("steam"), EndsWith("offload=\n"));
    laptop.run({"gpurunctl", "rule", "set", "steam", "host"});
    desktop.control("refresh");
    EXPECT_FALSE(desktop.generated("steam").prefers_discrete_gpu());
}

TEST_F(MenuChoice, LeavesBusActivationToHostsUntilARuleSaysOtherwise) {
    desktop.add_entry("org.example.Paint", "Exec=paint\nDBusActivatable=true");
    set_rule("host");
    desktop.enable_and_log_in();
    EXPECT_FALSE(path_exists(desktop.generated_path("org.example.Paint")));
    set_rule("discrete");
    desktop.control("refresh");
    EXPECT_THAT(launch("org.example.Paint"), EndsWith(on_discrete));
}

TEST_F(MenuChoice, ReachesWhatTheSessionBusActivates) {
    desktop.add_entry("org.example.Paint",
                      "Exec=gapplication launch org.example.Paint\nDBusActivatable=true");
    laptop.write(
        "usr/dbus-1/services/org.example.Paint.service",
        formatted("[D-BUS Service]\nName=org.example.Paint\nExec={}\n",
                  laptop.write("libexec/paint", "#!/bin/sh\necho \"gpu=$GPURUN_GPU\"; exit 1\n", 0755)));
    set_rule("discrete");
    desktop.enable_and_log_in();
    const Captured session = laptop.run({"dbus-run-session", "gapplication", "launch", "org.example.Paint"});
    EXPECT_THAT(session.output, testing::HasSubstr("gpu=0000:01:00.0\n")) << session.error;
}

TEST_F(MenuChoice, KeepsAPreferenceWhoseArgumentsVary) {
    desktop.add_entry("viewer", "Exec=paint --url=%u\nPrefersNonDefaultGPU=true");
    desktop.enable_and_log_in();
    EXPECT_TRUE(desktop.generated("viewer").prefers_discrete_gpu());
    EXPECT_THAT(desktop.launch(desktop.lookup("viewer"), {"/a/file"}), EndsWith(on_discrete));
}

TEST_F(MenuChoice, LeavesAloneEntriesThatChooseForThemselves) {
    desktop.add_entry("one", "Exec=prime-run paint");
    desktop.add_entry("two", "Exec=env DRI_PRIME=1 paint");
    desktop.enable_and_log_in();
    for (const char* id : {"one", "two"})
        EXPECT_FALSE(path_exists(desktop.generated_path(id))) << id;
}

TEST_F(MenuChoice, KeepsAddedFileAssociations) {
    desktop.add_entry("paint", "Exec=paint %f");
    laptop.write("usr/applications/mimeapps.list", "[Added Associations]\ntext/x-bar=paint.desktop;\n");
    desktop.enable_and_log_in();
    EXPECT_THAT(laptop.run({"gio", "mime", "text/x-bar"}).output, testing::HasSubstr("paint.desktop"));
}

} // namespace
} // namespace gpurun
