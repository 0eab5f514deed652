#include "base/files.h"
#include "tests/support/sandbox.h"

#include <gmock/gmock.h>

namespace gpurun {
namespace {

using testing::HasSubstr;

// A real interactive shell on a terminal, with the documented line in its start-up file.
struct TypedCommands : testing::TestWithParam<std::string> {
    TypedCommands() {
        sandbox.environment.set("TERM", "dumb");
        sandbox.environment.set("SHELL", "/bin/sh");
        sandbox.write("home/.bashrc", "trap ': >~/trapped \"$_\"' DEBUG\neval \"$(gpurunctl shell bash)\"\n");
        sandbox.write("home/.zshrc", "eval \"$(gpurunctl shell zsh)\"\n");
        sandbox.write("home/.config/fish/config.fish", "gpurunctl shell fish | source\n");
        // Otherwise fish starts reading every manual page.
        must(make_directories(sandbox.path("home/.local/share/fish/generated_completions")));

        sandbox.write(
            "bin/gpurun",
            formatted("#!/bin/sh\nVIA=gpurun exec {} \"$@\"\n", shell_quote(build_path("bin/gpurun"))), 0755);
        const std::string program = formatted(
            "#!/bin/sh\nIFS='|'\necho \"${{0##*/}}:${{VIA-plain}}:$*$SET\" >>{0}\necho $$ >{0}.pid\nexit 7\n",
            sandbox.path("log"));
        for (const char* path : {"bin/game", "bin/editor", "my games/game"})
            sandbox.write(path, program, 0755);
        EXPECT_EQ(sandbox.run({"gpurunctl", "rule", "set", "game", "discrete"}).status, 0);
    }

    // Gives what the programs logged.
    std::string type(const std::string& lines) {
        const Pipe keyboard = must(make_pipe());
        Spawn request = sandbox.command({"script", "-qec", GetParam() + " -i", "/dev/null"});
        request.input = keyboard.read_end.get();
        const Background terminal(request);
        must(write_all(keyboard.write_end.get(), formatted("{}\ntouch {}\n", lines, sandbox.path("done"))));
        EXPECT_TRUE(eventually([&] { return path_exists(sandbox.path("done")); })) << terminal.output();
        return read_file(sandbox.path("log")).value_or(terminal.output());
    }

    bool fish() const { return GetParam() == "fish"; }

    Sandbox sandbox;
};

TEST_P(TypedCommands, GoThroughGpurunOnlyIfItWouldSteerThem) {
    EXPECT_EQ(type("game 'a  b' '$x;' \"\"\neditor game\ngame >/dev/null"),
              "game:gpurun:a  b|$x;|\neditor:plain:game\ngame:gpurun:\n");
}

TEST_P(TypedCommands, SurviveStrictShellHabits) {
    if (fish())
        GTEST_SKIP() << "fish has none of them";
    EXPECT_EQ(type("d=x; game \"${d:?}\"\nset -e\nfalse || editor survived || true"),
              "game:gpurun:x\neditor:plain:survived\n");
}

TEST_P(TypedCommands, AreFoundInListsPipelinesAndBehindPaths) {
    EXPECT_EQ(type("editor 1; game 2 || true | game 3\ncd 'my games' && ./game 4\nSET=5 game\nif true; " +
                   std::string(fish() ? "game 6; end" : "then game 6; fi")),
              "editor:plain:1\ngame:gpurun:2\ngame:gpurun:3\ngame:gpurun:4\ngame:gpurun:5\ngame:gpurun:6\n");
}

TEST_P(TypedCommands, AreNotSeenInsideArguments) {
    EXPECT_EQ(type("editor 'a; game' \"b | game\" c\\;game 'x\ngame' 2>&1\neditor \\\ngame"),
              "editor:plain:a; game|b | game|c;game|x\ngame\neditor:plain:game\n");
}

TEST_P(TypedCommands, KeepTheirStatusAndProcessId) {
    const std::string log =
        type(fish() ? "game\neditor $status\ngame &\nset p $last_pid; wait; echo $p >job.pid"
                    : "game\neditor $?\ngame &\np=$!; wait; echo $p >job.pid");
    EXPECT_EQ(log, "game:gpurun:\neditor:plain:7\ngame:gpurun:\n");
    EXPECT_EQ(read_attribute(sandbox.path("job.pid")), read_attribute(sandbox.path("log.pid")));
}

TEST_P(TypedCommands, LeaveTheUsersFunctionsAndRunNothingTwice) {
    EXPECT_EQ(type(fish() ? "game (editor once)\nfunction game; editor own; end\ngame"
                          : "game $(editor once)\ngame() { editor own; }\ngame"),
              "editor:plain:once\ngame:gpurun:\neditor:plain:own\n");
}

TEST_P(TypedCommands, StillRunOnceGpurunIsGone) {
    EXPECT_EQ(
        type(formatted(
            "export PATH={}:/usr/bin:/bin\nrm bin/gpurun\nln -s /bin/false bin/gpurunctl\nhash -r\ngame",
            sandbox.path("bin"))),
        "game:plain:\n");
}

INSTANTIATE_TEST_SUITE_P(, TypedCommands, testing::Values("bash", "zsh", "fish"),
                         [](const auto& shell) { return shell.param; });

struct TypedInBash : TypedCommands {};

TEST_P(TypedInBash, KeepTheLastArgumentAndAnotherDebugTrap) {
    EXPECT_EQ(type("editor last\neditor \"$_\"\nrm ~/trapped\ntrue"),
              "editor:plain:last\neditor:plain:last\n");
    EXPECT_TRUE(path_exists(sandbox.path("home/trapped")));
}

INSTANTIATE_TEST_SUITE_P(, TypedInBash, testing::Values("bash"));

TEST(ShellHook, NamesTheShellsThatItKnows) {
    const Captured refused = Sandbox().run({"gpurunctl", "shell", "csh"});
    EXPECT_EQ(refused.status, 2);
    EXPECT_THAT(refused.error, HasSubstr("choose bash, zsh or fish"));
}

} // namespace
} // namespace gpurun
