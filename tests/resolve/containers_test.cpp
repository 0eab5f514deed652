#include "tests/resolve/commands.h"

namespace gpurun {
namespace {

using testing::HasSubstr;

class Containers : public Commands {
protected:
    Containers() {
        copy("bin/editor", "bin/flatpak");
        copy("bin/editor", "bin/snap");
        environment.set("FLATPAK_SYSTEM_DIR", path("system"));
    }

    void install_flatpak(const std::string& installation, const std::string& id, const std::string& program) {
        const std::string app = installation + "/app/" + id;
        const std::string deployment = app + "/x86_64/stable/0123";
        write(deployment + "/metadata", "[Application]\nname=" + id + "\ncommand=start\n");
        script(deployment + "/files/bin/start", R"(exec /app/lib/real "$@")");
        copy(program, deployment + "/files/lib/real");
        copy("bin/editor", deployment + "/files/bin/other");
        link(app + "/x86_64/stable/active", "0123");
        link(app + "/current", "x86_64/stable");
    }

    // A runtime with the magic of type 2, then the file system.
    void pack_app_image(const std::string& name, const std::string& program, const std::string& compression) {
        copy(program, name + "/usr/bin/app");
        script(name + "/AppRun", R"(exec "$APPDIR/usr/bin/app")");
        write(name + "/app.desktop", "[Desktop Entry]\nType=Application\nName=App\nExec=app %F\n");
        must_run(formatted("mksquashfs {0} {0}.fs -comp {1} -quiet -no-xattrs && cat bin/editor {0}.fs "
                           ">{0}.AppImage && chmod +x {0}.AppImage && printf 'AI\\2' | "
                           "dd of={0}.AppImage bs=1 seek=8 conv=notrunc",
                           name, compression));
    }
};

TEST_F(Containers, AFlatpakIsReadInsideItsOwnTree) {
    install_flatpak("system", "org.example.Solver", "bin/solver");
    install_flatpak("home/.local/share/flatpak", "org.example.Editor", "bin/editor");
    EXPECT_EQ(need_of("flatpak run --branch=stable --arch=x86_64 org.example.Solver @@ a @@"), "compute");
    EXPECT_EQ(need_of("flatpak run --command=other org.example.Solver"), "integrated");
    EXPECT_EQ(need_of("flatpak run org.example.Editor"), "integrated");
    EXPECT_EQ(explain("flatpak run org.example.Editor").at("sandboxed"), true);
    EXPECT_THAT(reasons_of("flatpak run org.example.Absent"), HasSubstr("not installed"));

    must_run("gpurunctl rule set --match flatpak org.example.Editor discrete");
    EXPECT_EQ(need_of("flatpak run org.example.Editor"), "discrete");
    must_run("gpurunctl rule set org.example.Solver integrated");
    EXPECT_EQ(explain("flatpak run org.example.Solver").at("verdict"), "integrated");
}

TEST_F(Containers, ASnapsCommandIsFoundInItsManifest) {
    write("snap/suite/7/meta/snap.yaml", "name: suite\napps:\n  edit:\n    command: bin/edit\n"
                                         "  suite:\n    command: \"bin/solve --fast\"\n");
    copy("bin/solver", "snap/suite/7/bin/solve");
    copy("bin/editor", "snap/suite/7/bin/edit");
    link("snap/suite/current", "7");
    for (const std::string name : {"suite", "suite.edit"})
        link("snap/bin/" + name, path("bin/snap"));
    EXPECT_EQ(need_of("snap/bin/suite"), "compute");
    EXPECT_EQ(program_of("snap/bin/suite.edit"), path("snap/suite/7/bin/edit"));
}

TEST_F(Containers, AnAppImageIsReadWithoutMountingIt) {
    if (!has("mksquashfs"))
        GTEST_SKIP() << "needs squashfs-tools";
    for (const std::string compression : {"gzip", "zstd", "xz"}) {
        pack_app_image(compression, "bin/solver", compression);
        EXPECT_EQ(need_of("./" + compression + ".AppImage"), "compute") << compression;
    }
    compile("bin/large",
            R"(__attribute__((section(".nv_fatbin"))) const char kernels[40 << 20] = "k"; int main() {})");
    pack_app_image("large", "bin/large", "zstd");
    EXPECT_EQ(need_of("./large.AppImage"), "compute");
    pack_app_image("light", "bin/editor", "gzip");
    EXPECT_EQ(need_of("./light.AppImage"), "integrated");
    must_run("truncate -r bin/editor light.AppImage");
    EXPECT_THAT(reasons_of("./light.AppImage"), HasSubstr("cannot look into"));
}

} // namespace
} // namespace gpurun
