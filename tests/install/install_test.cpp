#include "base/files.h"
#include "tests/simulator/simulation.h"

#include <gmock/gmock.h>

#include <filesystem>

namespace gpurun {
namespace {

using testing::HasSubstr;

// A simulated laptop with an installed gpurun, whose programs see neither the source nor the build.
struct Installed : testing::Test {
    void SetUp() override {
        if (laptop.run(without_tree("true")).status != 0)
            GTEST_SKIP() << "hiding the source tree needs mount namespaces";
        std::filesystem::copy(build_path("stand-in"), laptop.path("driver"));
        laptop.environment.set("LD_LIBRARY_PATH", laptop.path("driver"));
        const std::string program = "#include <stdio.h>\n#include <stdlib.h>\n"
                                    "int main() { puts(getenv(\"GPURUN_GPU\")); }";
        laptop.compile("bin/editor", program);
        laptop.compile("bin/trainer", program, {"-Wl,--no-as-needed", laptop.path("driver/libcuda.so.1")});
    }

    void install(const std::string& prefix) {
        for (const Strings& component : {Strings{}, Strings{"--component", "compat"}}) {
            Strings argv{CMAKE_COMMAND, "--install", build_path(""), "--prefix", prefix};
            argv.insert(argv.end(), component.begin(), component.end());
            const Captured installed = laptop.run(argv);
            ASSERT_EQ(installed.status, 0) << installed.error;
            for (const std::string_view line : split(installed.output, "\n")) {
                if (line.starts_with("-- Installing:")) {
                    EXPECT_THAT(std::string(line), HasSubstr(prefix));
                }
            }
        }
        EXPECT_EQ(laptop.run({"grep", "-rIlF", "-e", source_path(""), "-e", build_path(""), prefix}).output,
                  "");
        laptop.environment.set("PATH", formatted("{}/bin:{}:/usr/bin:/bin", prefix, laptop.path("bin")));
    }

    Strings without_tree(const std::string& script) const {
        Strings argv{"unshare", "--mount"};
        if (geteuid() != 0)
            argv.insert(argv.end(), {"--map-current-user", "--keep-caps"});
        argv.insert(argv.end(),
                    {"sh", "-ec",
                     "mount -t tmpfs none \"$1\"; mount -t tmpfs none \"$2\"; " + as_user + "sh -c \"$0\"",
                     script, build_path(""), source_path("")});
        return argv;
    }

    std::string output_of(const std::string& script) const {
        const Captured ran = laptop.run(without_tree(script));
        return ran.output + ran.error;
    }

    void expect_programs_to_get_their_gpus() const {
        EXPECT_EQ(output_of("gpurun editor"), "0000:00:02.0\n");
        EXPECT_EQ(output_of("gpurun trainer"), "0000:01:00.0\n");
        EXPECT_EQ(output_of("prime-run editor"), "0000:01:00.0\n");
        EXPECT_EQ(output_of("gpurun --gpus 1 editor"), "0000:01:00.0\n");
    }

    Simulation laptop{"laptop", WithDaemon::no};
    std::string as_user = "exec ";
};

TEST_F(Installed, UnderAnotherPrefixWithTheDaemonThatItsUnitNames) {
    const std::string prefix = laptop.path("opt/gpu tools");
    install(prefix);
    const std::string start =
        laptop.run({"sed", "-n", "s/^ExecStart=//p", prefix + "/lib/systemd/system/gpurund.service"}).output;
    const Background daemon = laptop.start(without_tree("exec " + start));
    ASSERT_TRUE(eventually([&] { return laptop.shell("busctl tree org.gpurun.Manager1").status == 0; }))
        << daemon.output();
    expect_programs_to_get_their_gpus();
    EXPECT_THAT(output_of("gpurun -d gpurunctl status --json"), HasSubstr("\"gpurunctl\""));
}

TEST_F(Installed, InAnOrdinaryUsersHomeWithoutADaemon) {
    install(laptop.path("home/.local"));
    if (geteuid() == 0) {
        ASSERT_EQ(laptop.shell("chown -R 65534 home").status, 0);
        as_user += "setpriv --reuid=65534 --regid=65534 --clear-groups ";
    }
    expect_programs_to_get_their_gpus();
    laptop.write("usr/applications/trainer.desktop",
                 "[Desktop Entry]\nType=Application\nName=Trainer\nExec=trainer\n");
    laptop.environment.set("XDG_DATA_DIRS", laptop.path("usr"));
    EXPECT_EQ(output_of("gpurunctl desktop enable >/dev/null; "
                        "gio launch ~/.local/share/gpurun/menu/applications/trainer.desktop | cat"),
              "0000:01:00.0\n");
}

// The recipes repeat the version and the libraries, and only Debian's is ever built here.
TEST(Recipes, FollowTheBuild) {
    const std::string release(trim(Sandbox().shell("gpurun --version | cut -d' ' -f2").output));
    EXPECT_THAT(must(read_file(source_path("debian/changelog"))),
                testing::StartsWith("gpurun (" + release + ")"));
    EXPECT_THAT(must(read_file(source_path("packaging/arch/PKGBUILD"))),
                HasSubstr("\npkgver=" + release + "\n"));
    EXPECT_EQ(field_of(must(read_file(source_path("packaging/rpm/gpurun.spec"))), "Version"), release);

    const std::string control = must(read_file(source_path("debian/control")));
    const std::string needed = must(read_file(source_path("scripts/packages/build")));
    for (const std::string_view package : split(needed, " \n")) {
        if (package.ends_with("-dev") && !package.contains("mock") && !package.contains("test")) {
            EXPECT_THAT(control, HasSubstr(formatted(" {},", package)));
        }
    }
}

} // namespace
} // namespace gpurun
