#include "tests/simulator/simulation.h"

#include <gmock/gmock.h>

namespace gpurun {
namespace {

using testing::HasSubstr;

class Launcher : public testing::Test {
protected:
    void expect_refusal(const Strings& arguments, int status, const std::string& cause) const {
        Strings argv{"gpurun"};
        argv.insert(argv.end(), arguments.begin(), arguments.end());
        SCOPED_TRACE(shell_join(argv));
        const Captured refusal = laptop.run(argv);
        EXPECT_EQ(refusal.status, status);
        EXPECT_EQ(refusal.output, "");
        EXPECT_THAT(refusal.error, testing::StartsWith("gpurun: "));
        EXPECT_THAT(refusal.error, HasSubstr(cause));
        EXPECT_EQ(split(refusal.error, "\n").size(), 1U) << refusal.error;
    }

    Simulation laptop{"laptop", WithDaemon::no};
};

TEST_F(Launcher, PassesArgumentsUntouched) {
    EXPECT_EQ(
        laptop.run({"gpurun", "-d", "printf", "[%s]", "a b", "", "-i", "$HOME", "--", "x\ny", "\xff"}).output,
        "[a b][][-i][$HOME][--][x\ny][\xff]");
}

TEST_F(Launcher, BecomesTheProgram) {
    const std::string pids = laptop.shell("echo $$; exec gpurun -d sh -c 'echo $$'").output;
    ASSERT_EQ(split(pids, "\n").size(), 2U);
    EXPECT_EQ(split(pids, "\n")[0], split(pids, "\n")[1]);
    EXPECT_EQ(laptop.run({"gpurun", "sh", "-c", "exit 42"}).status, 42);
    EXPECT_EQ(laptop.run({"gpurun", "sh", "-c", "kill -TERM $$"}).status, 128 + SIGTERM);
}

TEST_F(Launcher, LeavesDescriptorsAndSignalsAsTheyWere) {
    const auto state = [&](const std::string& launcher) {
        return laptop
            .shell(formatted("trap '' HUP; exec 7</dev/null <&-; {0} ls /proc/self/fd; "
                             "{0} grep -E '^Sig(Blk|Ign)' /proc/self/status",
                             launcher))
            .output;
    };
    EXPECT_EQ(state("gpurun"), state("env"));
    EXPECT_EQ(laptop.shell("echo piped | gpurun cat").output, "piped\n");
}

TEST_F(Launcher, RefusesBadUsageInOneLine) {
    expect_refusal({}, 125, "no command");
    expect_refusal({"--discret-card", "true"}, 125, "unknown option '--discret-card'");
    expect_refusal({"--gpu"}, 125, "needs a value");
    expect_refusal({"-d", "-i", "true"}, 125, "exclude each other");
    expect_refusal({"--gpu", "7", "true"}, 125, "no GPU '7'");
    expect_refusal({"--gpu", "", "true"}, 125, "no GPU ''");
    expect_refusal({"--gpus", "-1", "true"}, 125, "--gpus");
    expect_refusal({"--mem", "lots", "true"}, 125, "--mem");
}

TEST_F(Launcher, SaysWhyACommandCannotRun) {
    expect_refusal({"no-such-program"}, 127, "command not found");
    expect_refusal({"no\x1b[2Jsuch\nprogram"}, 127, "no\\x1b[2Jsuch");
    expect_refusal({laptop.write("text", "")}, 126, "chmod +x");
    expect_refusal({laptop.path("home")}, 126, "directory");
    expect_refusal({laptop.write("dos", "#!/bin/sh\r\ntrue\r\n", 0755)}, 126, "CR LF");
    expect_refusal({laptop.write("orphan", "#!/no/such/shell\n", 0755)}, 126, "/no/such/shell");
}

TEST_F(Launcher, RunsAScriptWithoutAnInterpreterLine) {
    EXPECT_EQ(laptop.run({"gpurun", laptop.write("plain", "echo ran\n", 0755)}).output, "ran\n");
}

TEST_F(Launcher, StartsTheProgramDespiteBrokenSettings) {
    const std::string file = laptop.write("home/.config/gpurun/rules.d/broken.toml", "\n[[rule\n");
    const Captured launch = laptop.run({"gpurun", "echo", "ran"});
    EXPECT_EQ(launch.output, "ran\n");
    EXPECT_THAT(launch.error, HasSubstr(file + ":2"));
}

TEST_F(Launcher, NeedsNoHomeOrEnvironment) {
    const Captured launch = laptop.run({"env", "-i", build_path("bin/gpurun"), "echo", "ran"});
    EXPECT_EQ(launch.output + launch.error, "ran\n");
}

TEST_F(Launcher, ADryRunPrintsACommandThatAShellCanRun) {
    const std::string command = laptop.run({"gpurun", "-nd", "printenv", "__NV_PRIME_RENDER_OFFLOAD"}).output;
    EXPECT_EQ(laptop.shell(command).output, "1\n");
    EXPECT_EQ(laptop.shell("gpurun -n touch 'a $(b)' >/dev/null; ls | grep -c '^a'").output, "0\n");
}

TEST_F(Launcher, LoadsNoLibraryButLibc) {
#ifndef EXPECT_LIBC_ONLY
    GTEST_SKIP() << "this build links the C++ runtime or a sanitizer dynamically";
#endif
    const std::string needed = laptop.shell("readelf -d \"$(command -v gpurun)\" | grep NEEDED").output;
    EXPECT_THAT(needed, HasSubstr("libc.so"));
    for (const std::string_view line : split(needed, "\n"))
        EXPECT_THAT(std::string(line), testing::ContainsRegex("libc\\.so|libm\\.so|ld-linux"));
}

} // namespace
} // namespace gpurun
