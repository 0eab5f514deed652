#include "tests/support/sandbox.h"
#include "units/units.h"

#include <gmock/gmock.h>

namespace gpurun {
namespace {

using namespace std::chrono_literals;

TEST(Units, DurationsAsPeopleTypeThem) {
    const std::vector<std::pair<const char*, Duration>> cases{
        {"0", 0s},        {"90", 90s},      {"0.5", 500ms},    {"500ms", 500ms}, {" 10 S ", 10s},
        {"1.5 min", 90s}, {"1h30m", 90min}, {"1h 30m", 90min}, {"2 days", 48h},
    };
    for (const auto& [text, duration] : cases)
        EXPECT_EQ(must(parse_duration(text)), duration) << text;
}

TEST(Units, WhatIsNoDurationIsRefused) {
    for (const char* text :
         {"", "s", "-1s", "1e3", "nan", "inf", "1,5s", "1.2.3s", "1h30", "1 2", "5x", "99999999d"})
        EXPECT_FALSE(parse_duration(text)) << text;
}

TEST(Units, FormattedDurationsReadBack) {
    const std::vector<std::pair<Duration, const char*>> cases{
        {0s, "0s"}, {250ms, "250ms"}, {42s, "42s"}, {200s, "3m 20s"}, {1h, "1h"}, {52h, "2d 4h"}};
    for (const auto& [duration, text] : cases) {
        EXPECT_EQ(format_duration(duration), text);
        EXPECT_EQ(must(parse_duration(text)), duration);
    }
}

TEST(Units, SizesArePowersOf1024) {
    for (const char* text : {"1.5G", "1.5 GiB", "1.5gb", "1.5Gi", "1536M", "1610612736", "1610612736B"})
        EXPECT_EQ(must(parse_size(text)), uint64_t{3} << 29) << text;
    EXPECT_EQ(format_size(uint64_t{3} << 29), "1.5 GiB");
    EXPECT_EQ(format_size((1 << 30) - 1), "1 GiB");
    EXPECT_EQ(format_size(0), "0 B");
    EXPECT_EQ(format_size(UINT64_MAX), "16 EiB");
}

TEST(Units, WhatIsNoSizeIsRefused) {
    for (const char* text : {"", "G", "-1G", "1,5G", "8X", "1G2", "99999999P"})
        EXPECT_FALSE(parse_size(text)) << text;
    EXPECT_THAT(parse_size("8000").error().message, testing::HasSubstr("needs a unit"));
}

} // namespace
} // namespace gpurun
