#include "base/files.h"
#include "tests/resolve/commands.h"

namespace gpurun {
namespace {

using testing::HasSubstr;
using Wrappers = Commands;

TEST_F(Wrappers, ToolsThatRunTheirArgumentsAreLookedThrough) {
    for (const char* tool : {"gamemoderun", "mangohud", "gamescope"})
        copy("bin/editor", formatted("bin/{}", tool));
    for (const std::string prefix :
         {"env", "env -i PATH=$PATH A=b", "env -u X -C / --", "nice -n 5", "nice -5", "timeout -k 1 5s",
          "nohup setsid -f", "stdbuf -oL", "taskset -c 0", "gamemoderun mangohud --dlsym",
          "gamescope -w 1280 --", "gpurun --gpus 1", "sh -c '\"$0\"'", "bash -ec 'exec \"$@\"' name"}) {
        EXPECT_EQ(program_of(prefix + " solver"), path("bin/solver")) << prefix;
        EXPECT_EQ(need_of(prefix + " editor solver"), "integrated") << prefix;
    }
}

TEST_F(Wrappers, ScriptsLeadToTheProgramThatTheShellWouldStart) {
    copy("bin/solver", "my app/lib/real");
    write("my app/settings", "binary=lib/real\n");
    link("bin/app", "../my app/start");
    const std::string here = "here=$(dirname \"$(readlink -f \"$0\")\")\n";
    for (const std::string body : {
             R"(exec "$here/lib/real" "$@")",
             R"(cd "$here" && ./lib/real "$@")",
             R"(cd "$here/lib" || exit 1; exec ./real)",
             R"(. "$here/settings"; exec "$here/$binary")",
             R"(name=real.bin; exec "${here}/lib/${name%.bin}")",
             R"(exec "${OVERRIDE:-$here/lib/real}")",
             R"(run() { exec "$here/lib/$1"; }; run real)",
             R"(if [ -x "$here/missing" ]; then exec editor; else exec "$here/lib/real"; fi)",
             R"(case "$1" in --help) exec editor ;; *) exec "$here/lib/real" ;; esac)",
             R"(for f in "$here"/none "$here"/lib/*; do [ -x "$f" ] && exec "$f"; done)",
             R"(mkdir -p ~/.app; PATH="$here/lib:$PATH" real "$@" 2>&1 | tee log; echo done)",
             R"(eval "exec \"\$here/lib/real\"")",
             "cat <<EOF\nexec editor\nEOF\nexec \\\n  \"$here/lib/real\" # editor",
         }) {
        script("my app/start", here + body);
        EXPECT_EQ(program_of("app"), path("my app/lib/real")) << body;
    }
}

TEST_F(Wrappers, AProgramThatIsOnlyMentionedDoesNotCount) {
    for (const char* body : {"# exec solver\nexec editor", "echo solver; exec editor", "exec editor solver",
                             "unused() { solver; }\nexec editor", "if false; then solver; fi; editor",
                             "command -v solver >/dev/null; exec editor", "exec editor\nsolver"}) {
        script("bin/app", body);
        EXPECT_EQ(need_of("app"), "integrated") << body;
    }
}

TEST_F(Wrappers, ArgumentsChooseAmongAScriptsPrograms) {
    script("bin/suite",
           R"(tool=$1; shift; case $tool in solve) exec solver "$@";; edit) exec editor;; esac)");
    EXPECT_EQ(need_of("suite solve"), "compute");
    EXPECT_EQ(need_of("suite edit"), "integrated");
}

TEST_F(Wrappers, TheirLibraryPathFindsTheProgramsLibraries) {
    compile("app/lib/libkernels.so", R"(__attribute__((section(".nv_fatbin"))) const char k[] = "k";)",
            {"-shared", "-fPIC"});
    compile("app/real", "int main() {}", {"-Wl,--no-as-needed", "-Lapp/lib", "-lkernels"});
    script("app/start", R"(cd "${0%/*}"; export LD_LIBRARY_PATH="$PWD/lib:$LD_LIBRARY_PATH"; exec ./real)");
    EXPECT_EQ(need_of("app/start"), "compute");
    EXPECT_EQ(need_of("app/real"), "integrated");
}

TEST_F(Wrappers, NothingIsRun) {
    script("bin/app", "touch one; x=$(touch two) y=`touch three`; : >four; exec solver <(touch five)");
    EXPECT_EQ(need_of("app"), "compute");
    for (const char* file : {"one", "two", "three", "four", "five"})
        EXPECT_FALSE(path_exists(path(file))) << file;
}

TEST_F(Wrappers, ScriptsFromWindowsReadLikeOthers) {
    write("app.sh", "\xEF\xBB\xBF#!/bin/sh\r\nname=solver\r\nexec $name\r\n");
    EXPECT_EQ(need_of("sh app.sh"), "compute");
}

TEST_F(Wrappers, LoopsEndWithAReason) {
    script("bin/ping-pong", "exec pong-ping");
    script("bin/pong-ping", "exec ping-pong");
    EXPECT_THAT(reasons_of("ping-pong"), HasSubstr("circle"));
    for (const char* body : {". \"$0\"", "f() { f; f; }; f", "while :; do x=$x$x.; done"}) {
        script("bin/app", body);
        EXPECT_EQ(need_of("app"), "integrated") << body;
    }
}

TEST_F(Wrappers, DesktopFilesAreFollowed) {
    write("share/applications/org.example.App.desktop",
          "[Desktop Entry]\nType=Application\nName=App\nExec=env A=\"b c\" solver %U\n");
    copy("bin/editor", "bin/gtk-launch");
    EXPECT_EQ(need_of("share/applications/org.example.App.desktop"), "compute");
    EXPECT_EQ(need_of("gtk-launch org.example.App"), "compute");
}

TEST_F(Wrappers, ArgumentsCanAskForTheGpu) {
    copy("bin/editor", "bin/ffmpeg");
    for (const std::string arguments : {"-hwaccel cuda -i a.mp4 b.mp4", "-i a.mp4 -c:v h264_nvenc b.mp4"})
        EXPECT_EQ(need_of("nice ffmpeg " + arguments), "compute") << arguments;
    for (const std::string arguments : {"-i cuda.mp4 nvenc.mp4", "-hwaccel vaapi -i a.mp4 b.mp4", "-i cuda"})
        EXPECT_EQ(need_of("ffmpeg " + arguments), "integrated") << arguments;
}

TEST_F(Wrappers, AProgramBehindATestThatCannotBeKnownCounts) {
    for (const char* body :
         {"editor; if [ $? -eq 0 ]; then solver; fi", "editor; case $? in 0) solver;; esac",
          "[[ x86_64 =~ 64 ]] && name=solver || name=editor; exec $name"}) {
        script("bin/app", body);
        EXPECT_EQ(need_of("app"), "compute") << body;
    }
}

} // namespace
} // namespace gpurun
