#include "tests/simulator/simulation.h"

#include <gmock/gmock.h>

namespace gpurun {
namespace {

using testing::HasSubstr;

struct OldLaunchers : Simulation {
    explicit OldLaunchers(const std::string& machine) : Simulation(machine) {
        for (const std::string name : {"optirun", "primusrun", "prime-run"})
            link("bin/" + name, build_path("bin/gpurun"));
    }
};

TEST(OldLaunchers, RunTheCommandOnTheDiscreteCardWithItsArgumentsIntact) {
    const OldLaunchers laptop("laptop");
    for (const char* name : {"optirun", "primusrun", "prime-run"}) {
        const Captured ran =
            laptop.run({name, "sh", "-c", "echo \"$GPURUN_GPU $__GLX_VENDOR_LIBRARY_NAME $0|$1\"; exit 3",
                        "-v", "a  b"});
        EXPECT_EQ(ran.output, "0000:01:00.0 nvidia -v|a  b\n") << name;
        EXPECT_EQ(ran.error, "");
        EXPECT_EQ(ran.status, 3);
    }
}

TEST(OldLaunchers, AcceptEveryOptionOfOptirun) {
    const OldLaunchers laptop("laptop");
    for (const char* options : {"-b primus",
                                "-bnone",
                                "--bridge=virtualgl",
                                "-c jpeg",
                                "--vgl-compress yuv",
                                "--vgl-options '-fps 30'",
                                "--primus-ldpath /x",
                                "-C /x",
                                "--config /x",
                                "-d :8",
                                "--display :8",
                                "-l /x",
                                "--ldpath /x",
                                "-s /x",
                                "--socket /x",
                                "--failsafe",
                                "--no-failsafe",
                                "--no-xorg",
                                "-q",
                                "--quiet",
                                "--silent",
                                "-vv",
                                "--debug",
                                "--"})
        EXPECT_EQ(laptop.shell(formatted("optirun {} printenv GPURUN_GPU", options)).output, "0000:01:00.0\n")
            << options;
    EXPECT_THAT(laptop.shell("optirun -v true").error, HasSubstr("0000:01:00.0"));
    EXPECT_THAT(laptop.shell("optirun -V").output, HasSubstr("optirun (gpurun)"));
}

TEST(OldLaunchers, ReportStatusWithoutWakingTheCard) {
    OldLaunchers laptop("laptop");
    EXPECT_THAT(laptop.shell("optirun --status").output,
                testing::MatchesRegex(
                    "Bumblebee status: Ready \\(.*\\)\\. X inactive\\. Discrete video card is off\\.\n"));
    EXPECT_EQ(laptop.wakes("0000:01:00.0"), 0U);
}

TEST(OldLaunchers, RefuseWithoutADiscreteCardUnlessFailsafe) {
    const OldLaunchers machine("one-gpu");
    EXPECT_EQ(machine.shell("optirun true").status, 125);
    EXPECT_EQ(machine.shell("optirun --failsafe echo ran").output, "ran\n");
    EXPECT_THAT(machine.shell("optirun --status").output, HasSubstr("Bumblebee status: Error"));
}

TEST(OldLaunchers, NameTheMistake) {
    const OldLaunchers laptop("laptop");
    EXPECT_EQ(laptop.shell("optirun -q --wrong true").error,
              "optirun: unknown option '--wrong'; see 'optirun --help'\n");
    EXPECT_THAT(laptop.shell("optirun -b").error, HasSubstr("-b needs a value"));
    EXPECT_THAT(laptop.shell("prime-run").error, HasSubstr("no command given"));
    EXPECT_EQ(laptop.shell("primusrun no-such-program").status, 127);
}

} // namespace
} // namespace gpurun
