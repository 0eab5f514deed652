#include "settings/settings.h"
#include "tests/support/sandbox.h"

#include <gmock/gmock.h>
#include <sys/stat.h>

namespace gpurun {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class SettingsFile : public testing::Test {
protected:
    Settings load_system(std::string_view text) {
        box.write("etc/config.toml", text);
        return load_settings(box.environment);
    }

    Sandbox box;
};

TEST_F(SettingsFile, TheUsersOverridesTheSystemsKeyByKey) {
    box.write("home/.config/gpurun/config.toml", "[jobs]\nwarm = \"never\"\n");
    const Settings both = load_system("version = 1\n[jobs]\nwarm = \"always\"\nwarm_time = \"5m\"\n");
    EXPECT_EQ(both.jobs.warm, Warm::never);
    EXPECT_EQ(both.jobs.warm_time, 5min);
    EXPECT_THAT(both.warnings, IsEmpty());
    EXPECT_EQ(load_settings(box.environment, SettingsScope::system).jobs.warm, Warm::always);
}

TEST_F(SettingsFile, ReadsAsPeopleSaveAndTypeIt) {
    const Settings settings =
        load_system("\xEF\xBB\xBF[ Power ]\r\n  Wake-Grace = 3\r\nSWITCH_OFF = \" True \"\r\n"
                    "[jobs]\r\nwarm = 'Never'");
    EXPECT_THAT(settings.warnings, IsEmpty());
    EXPECT_EQ(settings.power.wake_grace, 3s);
    EXPECT_TRUE(settings.power.switch_off);
    EXPECT_EQ(settings.jobs.warm, Warm::never);
}

TEST_F(SettingsFile, ABadKeyOrValueCostsOnlyItself) {
    const Settings settings =
        load_system("[power]\nwake_grase = \"1s\"\nswitch_off = true\nwake_grace = \"soon\"\n");
    EXPECT_THAT(settings.warnings,
                ElementsAre(HasSubstr("etc/config.toml:2: unknown key \"wake_grase\""),
                            HasSubstr("etc/config.toml:4: wake_grace: \"soon\" is not a duration")));
    EXPECT_TRUE(settings.power.switch_off);
    EXPECT_EQ(settings.power.wake_grace, Settings().power.wake_grace);
}

TEST_F(SettingsFile, ASyntaxErrorCostsOnlyItsSection) {
    const Settings settings = load_system("[jobs]\nwarm = never\n\n[learning]\nenabled = false\n");
    EXPECT_THAT(settings.warnings, ElementsAre(HasSubstr("etc/config.toml:2: ")));
    EXPECT_FALSE(settings.learning.enabled);
}

TEST_F(SettingsFile, ALaterFormatIsNotGuessedAt) {
    const Settings settings = load_system("version = 2\n[power]\nswitch_off = true\n");
    EXPECT_THAT(settings.warnings,
                ElementsAre(HasSubstr("config.toml:1: this gpurun reads format version 1, not 2")));
    EXPECT_FALSE(settings.power.switch_off);
}

TEST_F(SettingsFile, OtherMistakesNameTheirCause) {
    using namespace std::string_view_literals;
    EXPECT_THAT(load_system("\xFF\xFE[\0p\0"sv).warnings, ElementsAre(HasSubstr("save the file as UTF-8")));
    EXPECT_THAT(load_system("switch_off = true\n").warnings, ElementsAre(HasSubstr("header missing")));
    EXPECT_THAT(load_system("[learning]\ninterval = 0\n").warnings, ElementsAre(HasSubstr("limit of 10ms")));
    EXPECT_THAT(load_system("[[rule]]\nname = \"x\"\n").warnings, ElementsAre(HasSubstr("rules.d")));
    EXPECT_THAT(load_system(std::string(2 << 20, '#')).warnings,
                ElementsAre(HasSubstr("larger than the limit")));
}

TEST_F(SettingsFile, AFifoIsNotOpened) {
    box.write("etc/other", "");
    ASSERT_EQ(mkfifo(box.path("etc/config.toml").c_str(), 0644), 0);
    EXPECT_THAT(load_settings(box.environment).warnings, ElementsAre(HasSubstr("not a regular file")));
}

} // namespace
} // namespace gpurun
