#include "base/files.h"
#include "tests/desktop/desktop.h"

#include <gmock/gmock.h>

namespace gpurun {
namespace {

using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

struct Entries : testing::Test {
    Entries() { desktop.add_program("paint"); }

    // What a launch printed before the lines about the GPU.
    static std::string arguments(const std::string& output) { return output.substr(0, output.find("gpu=")); }

    Sandbox sandbox;
    Desktop desktop{sandbox};
};

const std::string full_entry = R"(Name[de]=Malen
# A comment
Name[ja]=絵を描く
Icon=paint
StartupWMClass=Paint
MimeType=text/plain;
Exec=paint --title "two words \\$HOME \\\\ \\"q\\"" 100%% %i %c %F
Actions=new;

[Desktop Action new]
Name=New
Name[de]=Neu
Exec=paint --new "a b"
)";

TEST_F(Entries, GiveTheProgramTheSameArgumentsAsTheOriginal) {
    const std::string original = desktop.add_entry("paint", full_entry);
    const Strings files{sandbox.write("a file's $name", ""), sandbox.write("-b", "")};
    const std::string expected = arguments(desktop.launch(original, files));
    ASSERT_THAT(expected, HasSubstr("two words $HOME \\ \"q\"\n100%\n--icon\npaint\nExample\n" + files[0]));

    desktop.enable_and_log_in();
    EXPECT_EQ(desktop.lookup("paint"), desktop.generated_path("paint"));
    EXPECT_EQ(arguments(desktop.launch(desktop.lookup("paint"), files)), expected);
    EXPECT_EQ(arguments(desktop.launch_action("paint", "new")), "paint\n--new\na b\n");
}

TEST_F(Entries, KeepEveryOtherLineAndStayValid) {
    const DesktopEntry original(must(read_file(desktop.add_entry("paint", full_entry))));
    desktop.control("enable");
    const DesktopEntry generated = desktop.generated("paint");
    for (const DesktopEntry::Line& line : original.lines()) {
        if (line.key != "Exec" && line.key != "Actions") {
            EXPECT_THAT(generated.serialize(), HasSubstr(line.text));
        }
    }
    EXPECT_THAT(generated.value("Exec"), StartsWith(desktop.menu("bin/paint paint ")));
    EXPECT_EQ(generated.list("Actions"), (Strings{"new", "gpurun-integrated"}));
    const Captured validation = sandbox.run({"desktop-file-validate", desktop.generated_path("paint")});
    EXPECT_EQ(validation.status, 0);
    EXPECT_EQ(validation.output, "");
}

TEST_F(Entries, WorkInAHomeWithSpacesAndFromFilesWithCarriageReturns) {
    sandbox.environment.set("HOME", sandbox.path("Jo O'Neill (né)"));
    sandbox.write("usr/applications/paint.desktop",
                  "[Desktop Entry]\r\nType = Application\r\nName=Paint\r\nActions=\r\nExec = paint x");
    desktop.enable_and_log_in();
    EXPECT_EQ(desktop.lookup("paint"), desktop.generated_path("paint"));
    EXPECT_EQ(arguments(desktop.launch(desktop.lookup("paint"))), "paint\nx\n");
    EXPECT_EQ(desktop.control("disable")["enabled"], false);
    EXPECT_FALSE(path_exists(sandbox.path("Jo O'Neill (né)")));
}

TEST_F(Entries, CoverFlatpakSnapAndSubdirectories) {
    desktop.add_program("flatpak");
    const std::string flatpak = "flatpak run --file-forwarding org.example.App @@u %U @@";
    const std::string exported =
        desktop.add_entry("org.example.App", "X-Flatpak=org.example.App\nExec=" + flatpak, "app");
    sandbox.link("home/.local/share/flatpak/exports/share/applications/org.example.App.desktop", exported);
    const std::string snap = "env BAMF_DESKTOP_FILE_HINT=/var/lib/snapd/x.desktop paint %U";
    desktop.add_entry("paint_paint", "Exec=" + snap);
    desktop.add_entry("kde/paint", "Exec=paint");
    sandbox.link("usr/applications/kde/loop", "..");

    desktop.enable_and_log_in();
    EXPECT_EQ(desktop.lookup("org.example.App"), desktop.generated_path("org.example.App"));
    EXPECT_EQ(arguments(desktop.launch(desktop.lookup("org.example.App"))),
              "flatpak\nrun\n--file-forwarding\norg.example.App\n@@u\n@@\n");
    EXPECT_THAT(desktop.generated("paint_paint").value("Exec"), EndsWith(snap));
    EXPECT_EQ(arguments(desktop.launch(desktop.generated_path("kde/paint"))), "paint\n");
    EXPECT_EQ(desktop.control("status")["routed"], 3);
}

TEST_F(Entries, FollowTheFirstDirectoryThatHasTheId) {
    desktop.add_entry("paint", "Exec=paint first", "flatpak");
    desktop.add_entry("paint", "Exec=paint second");
    desktop.add_entry("hidden", "Hidden=true\nExec=paint", "flatpak");
    desktop.add_entry("hidden", "Exec=paint");
    desktop.control("enable");
    EXPECT_THAT(desktop.generated("paint").value("Exec"), EndsWith("first"));
    EXPECT_FALSE(path_exists(desktop.generated_path("hidden")));

    sandbox.environment.set("XDG_DATA_DIRS", sandbox.path("usr")); // As a service might have it.
    EXPECT_EQ(desktop.control("refresh")["changed"], 0);
}

TEST_F(Entries, NeverTouchOrShadowTheUsersOwn) {
    desktop.add_entry("paint", "Exec=paint");
    desktop.enable_and_log_in();
    const std::string own = desktop.add_entry("paint", "Exec=paint mine", "home/.local/share");
    const std::string content = must(read_file(own));
    EXPECT_EQ(desktop.lookup("paint"), own);
    desktop.control("refresh");
    EXPECT_FALSE(path_exists(desktop.generated_path("paint")));
    EXPECT_EQ(desktop.control("status")["left_alone"]["paint"], "it is the user's own");
    desktop.control("disable");
    EXPECT_EQ(must(read_file(own)), content);
}

TEST_F(Entries, AreLeftAloneWhereAPrefixWouldBreakThem) {
    desktop.add_entry("unclosed", "Exec=paint \"x");
    desktop.add_entry("empty", "");
    desktop.add_entry("shell", "Exec=cd /opt && ./paint");
    desktop.add_entry("assignment", "Exec=A=1 paint");
    desktop.add_entry("routed", "Exec=gpurun -d paint");
    desktop.add_entry("copy", "Exec=paint\n[Desktop Action gpurun-integrated]\nName=Launch");
    desktop.add_entry("privileged", "Exec=paint\nX-KDE-Wayland-Interfaces=zkde_screencast_unstable_v1");
    desktop.add_entry("huge", "Exec=paint\n#" + std::string(DesktopEntry::size_limit, 'x'));
    ASSERT_EQ(sandbox.shell("mkfifo usr/applications/fifo.desktop").status, 0);
    const Json state = desktop.control("enable");
    EXPECT_EQ(state["routed"], 0);
    EXPECT_EQ(state["left_alone"].size(), 9U);
    EXPECT_EQ(list_directory(desktop.menu("applications")), Strings{"mimeinfo.cache"});
}

TEST_F(Entries, StayHiddenWhenTheProgramIsMissing) {
    desktop.add_entry("gone", "Exec=gone");
    desktop.control("enable");
    EXPECT_THAT(desktop.launch(desktop.generated_path("gone")), HasSubstr("Unable to load"));
}

TEST_F(Entries, KeepFileAssociationsAndTheirOrder) {
    desktop.add_entry("a-left-alone", "Exec=gpurun paint\nMimeType=text/plain;");
    desktop.add_entry("b", "Exec=paint\nMimeType=text/plain;");
    desktop.add_entry("c", "Exec=paint\nMimeType=text/plain;");
    desktop.add_entry("c", "Exec=paint\nMimeType=image/png;", "flatpak");
    ASSERT_EQ(sandbox.shell("update-desktop-database usr/applications flatpak/applications").status, 0);
    const std::string query = "gio mime text/plain; gio mime image/png";
    const std::string before = sandbox.shell(query).output;
    ASSERT_THAT(before, HasSubstr("b.desktop"));
    desktop.enable_and_log_in();
    EXPECT_EQ(sandbox.shell(query).output, before);
}

TEST_F(Entries, RouteBusActivatedApplications) {
    desktop.add_entry("org.example.Paint", "DBusActivatable=true\nExec=paint %U\nActions=new;\n"
                                           "[Desktop Action new]\nName=New\n");
    desktop.add_entry("org.example.Maps", "DBusActivatable=true\nExec=gapplication launch org.example.Maps");
    sandbox.write("usr/dbus-1/services/org.example.Maps.service",
                  "[D-BUS Service]\nName=org.example.Maps\nExec=/usr/bin/maps --gapplication-service\n");
    desktop.enable_and_log_in();

    EXPECT_EQ(arguments(desktop.launch(desktop.lookup("org.example.Paint"))), "paint\n");
    EXPECT_EQ(desktop.generated("org.example.Paint").value("Exec", "Desktop Action new"),
              "gapplication action org.example.Paint new");
    EXPECT_EQ(sandbox.run({"desktop-file-validate", desktop.lookup("org.example.Paint")}).output, "");
    EXPECT_THAT(desktop.lookup("org.example.Maps"), Not(StartsWith(desktop.menu(""))));
    EXPECT_THAT(must(read_file(desktop.menu("dbus-1/services/org.example.Maps.service"))),
                HasSubstr("Exec=" + desktop.menu("bin/maps /usr/bin/maps --gapplication-service")));
}

} // namespace
} // namespace gpurun
