#include "usage/engines.h"
#include "usage/streak.h"

#include <gtest/gtest.h>

namespace gpurun {
namespace {

using namespace std::chrono_literals;

// Over 1000 ns.
double load_between(const Strings& before, const Strings& after) {
    EngineCounters first;
    EngineCounters second;
    for (const std::string& fdinfo : before)
        add_engine_counters(first, fdinfo, 5000ns);
    for (const std::string& fdinfo : after)
        add_engine_counters(second, fdinfo, 6000ns);
    return engine_load(first, second);
}

std::string client(int id, std::string_view engine, int busy) {
    return formatted("pos:\t0\ndrm-client-id:\t{}\ndrm-engine-{}:\t{} ns\n", id, engine, busy);
}

TEST(EngineLoad, IsBusyTimeOverElapsedTime) {
    for (const char* engine : {"render", "gfx", "compute"})
        EXPECT_DOUBLE_EQ(load_between({client(1, engine, 100)}, {client(1, engine, 1000)}), 0.9) << engine;
}

TEST(EngineLoad, XeCountsCyclesAgainstItsOwnClock) {
    EXPECT_DOUBLE_EQ(load_between({"drm-cycles-rcs:\t10\ndrm-total-cycles-rcs:\t100\n"},
                                  {"drm-cycles-rcs:\t35\ndrm-total-cycles-rcs:\t150\n"}),
                     0.5);
}

TEST(EngineLoad, ClientsAddUpButDuplicatesAndEnginesDoNot) {
    EXPECT_DOUBLE_EQ(load_between({client(1, "gfx", 0), client(2, "gfx", 0), client(3, "compute", 0)},
                                  {client(1, "gfx", 250), client(1, "gfx", 250), client(2, "gfx", 250),
                                   client(3, "compute", 400)}),
                     0.5);
}

TEST(EngineLoad, IsSharedAmongEnginesOfOneKind) {
    const std::string capacity = "drm-engine-capacity-compute:\t4\n";
    EXPECT_DOUBLE_EQ(
        load_between({client(1, "compute", 0) + capacity}, {client(1, "compute", 1000) + capacity}), 0.25);
}

TEST(EngineLoad, VideoNewClientsAndNonsenseCountForNothing) {
    EXPECT_EQ(load_between({client(1, "video", 0)}, {client(1, "video", 1000)}), 0);
    EXPECT_EQ(load_between({client(1, "gfx", 0)}, {client(2, "gfx", 1000)}), 0);
    EXPECT_EQ(load_between({client(1, "gfx", 1000)}, {client(1, "gfx", 999)}), 0);
    EXPECT_EQ(load_between({"drm-engine-gfx:\t0 ns"}, {"drm-engine-gfx:\t9 ns\ndrm-engine-capacity-gfx:\t0"}),
              0);
    EXPECT_EQ(load_between({"drm-engine-gfx:"}, {"drm-engine-gfx: many ns"}), 0);
}

// Each letter is a sample, 15 s after the last: H for heavy use.
bool lasts_a_minute(std::string_view samples) {
    Streak streak;
    return std::ranges::any_of(samples, [&](char each) { return streak.advance(each == 'H', 15s, 60s); });
}

TEST(Streak, SurvivesAPauseButBurstsDoNotAddUp) {
    EXPECT_TRUE(lasts_a_minute("....HHHH"));
    EXPECT_TRUE(lasts_a_minute("HHH.HH"));
    EXPECT_FALSE(lasts_a_minute("HHH"));
    EXPECT_FALSE(lasts_a_minute("HH..HH..HH..HH..HHH...H.H.H.H"));
}

} // namespace
} // namespace gpurun
