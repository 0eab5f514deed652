#include "base/files.h"
#include "tests/support/sandbox.h"
#include "view/view.h"

#include <gmock/gmock.h>

namespace gpurun {
namespace {

TEST(Text, ControlCharactersAreEscaped) {
    EXPECT_EQ(printable("a\n\033[2J\xC2\x9B\xC3\xA9"), "a\\x0a\\x1b[2J\\u009b\xC3\xA9");
}

TEST(Text, AShellReadsQuotedWordsBack) {
    const Sandbox sandbox;
    const Strings words{"two words", "it's", "$(false)", "", "*", "a\nb"};
    EXPECT_EQ(sandbox.shell("printf '%s|' " + shell_join(words)).output, join(words, "|") + "|");
}

TEST(Files, AFifoIsRefusedWithoutBlocking) {
    const Sandbox sandbox;
    ASSERT_EQ(mkfifo(sandbox.path("fifo").c_str(), 0600), 0);
    EXPECT_THAT(read_file(sandbox.path("fifo")).error().message, testing::HasSubstr("not a regular file"));
}

TEST(Process, AHelperPastItsTimeoutIsKilled) {
    EXPECT_EQ(capture({.argv = {"sleep", "60"}}, std::chrono::milliseconds(20)).error().code, ETIMEDOUT);
}

TEST(View, AbsoluteLinksStayInsideTheSysroot) {
    const Sandbox sandbox;
    sandbox.write("root/etc/passwd", "inside");
    sandbox.link("root/bin/link", "/etc/passwd");
    View view = must(View::open({.directory = "/"}, sandbox.path("root")));
    EXPECT_EQ(must(view.read("/bin/link", 100)), "inside");
    EXPECT_EQ(view.real_path("/../bin/link"), "/etc/passwd");
    EXPECT_EQ(view.link_target("/bin/link"), "/etc/passwd");
    EXPECT_FALSE(view.is_file("/bin/sh"));
    EXPECT_TRUE(view.inputs().paths.contains("/bin/sh"));
}

} // namespace
} // namespace gpurun
