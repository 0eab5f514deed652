#include "decide/decider.h"
#include "tests/support/sandbox.h"

#include <gmock/gmock.h>

namespace gpurun {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

Evidence program_at(const std::string& path) {
    return {.identity = {.paths = {path}, .program = path, .executable = path}};
}

Evidence cuda_program_at(const std::string& path) {
    Evidence evidence = program_at(path);
    evidence.findings = {{"cuda-kernels"}};
    return evidence;
}

std::string rule_text(std::string_view condition, std::string_view gpu) {
    return formatted("[[rule]]\n{}\ngpu = \"{}\"\n", condition, gpu);
}

class Order : public testing::Test {
protected:
    void user_rules(std::string_view text) { box.write("home/.config/gpurun/rules.d/a.toml", text); }

    void promote(const std::string& program, time_t when = time(nullptr)) {
        must(change_history(history_path(box.environment),
                            [&](History& history) { history.push_back({program, false, when, when}); }));
    }

    Decision decide(const Evidence& evidence, bool on_battery = false, Knowledge knowledge = Knowledge::all) {
        return Decider(box.environment, knowledge).decide(evidence, "typed", on_battery);
    }

    bool matches(std::string_view condition, const Evidence& evidence) {
        user_rules(rule_text(condition, "discrete"));
        const Decision decision = decide(evidence);
        EXPECT_THAT(decision.warnings, IsEmpty());
        return decision.basis == Basis::user_rule;
    }

    Sandbox box;
};

TEST_F(Order, EachLayerBeatsTheOneBelow) {
    Evidence evidence = program_at("/opt/app");
    const auto outcome = [&] {
        const Decision decision = decide(evidence);
        return formatted("{} {}", to_string(decision.basis), to_string(decision.verdict));
    };
    EXPECT_EQ(outcome(), "inspection integrated");
    promote("/opt/app");
    EXPECT_EQ(outcome(), "history discrete");
    evidence.identity.paths.emplace_back("/usr/bin/firefox");
    EXPECT_EQ(outcome(), "builtin-rule integrated");
    evidence.desktop_entry_prefers_discrete = true;
    EXPECT_EQ(outcome(), "desktop-entry discrete");
    evidence.identity.paths.emplace_back("/usr/games/steam");
    EXPECT_EQ(outcome(), "host integrated");
    box.write("etc/rules.d/a.toml", rule_text("name = 'app'", "discrete"));
    EXPECT_EQ(outcome(), "system-rule discrete");
    user_rules(rule_text("path = '/opt/*'", "integrated"));
    EXPECT_EQ(outcome(), "user-rule integrated");
}

TEST_F(Order, EveryKindOfMatch) {
    Evidence game = program_at(box.path("home/Games/Doom [GOG]/Doom.EXE"));
    game.identity.desktop_ids = {"org.example.Doom"};
    game.identity.desktop_categories = {"Game", "Shooter"};
    game.identity.flatpak_id = "org.example.Flat";
    game.identity.steam_id = "2280";
    for (const char* condition :
         {"name = 'doom.exe'", "name = 'doom'", "name = ' DO*'", "name = ['quake', 'doom']", "name = 'typed'",
          "path = '~/Games/*'", "path = '~/Games/'", "path = '~/Games/Doom [GOG]'", "path = '*/Doom.EXE'",
          "desktop = 'org.example.doom'", "desktop = 'org.example.Doom.desktop'", "flatpak = 'org.example.*'",
          "steam = 2280", "steam = '2280'", "category = 'shooter'"})
        EXPECT_TRUE(matches(condition, game)) << condition;
    for (const char* condition :
         {"name = 'doo'", "name = 'games'", "path = '~/Game'", "path = '~/games/*'",
          "desktop = 'org.example.Flat'", "flatpak = 'org.example.Doom'", "steam = 228"})
        EXPECT_FALSE(matches(condition, game)) << condition;
    EXPECT_FALSE(matches("steam = '*'", program_at("/opt/app")));
}

TEST_F(Order, APathMayLeadThroughALink) {
    const Evidence game = program_at(box.write("disk/games/doom", ""));
    box.link("home/Games", box.path("disk/games"));
    EXPECT_TRUE(matches("path = '~/Games/*'", game));
    EXPECT_TRUE(matches("path = '~/Games/doom'", game));
}

TEST_F(Order, TheClosestRuleWinsAndThenTheLast) {
    user_rules(rule_text("name = 'app'\non = 'battery'", "integrated") + rule_text("name = 'app'", "host") +
               rule_text("name = 'app'", "discrete") + rule_text("path = '/opt/*'", "integrated"));
    EXPECT_EQ(decide(program_at("/opt/app")).verdict, Verdict::discrete);
    EXPECT_THAT(decide(program_at("/opt/app"), true).reasons.front(), HasSubstr("on battery keeps it"));
}

TEST_F(Order, OnBatteryHintsAreNotEnoughButComputeIs) {
    Evidence hinted = program_at("/opt/app");
    hinted.findings = {{"gl"}, {"3d-category"}, {"3d-words"}, {"3d-documents"}};
    EXPECT_EQ(decide(hinted).verdict, Verdict::discrete);
    EXPECT_EQ(decide(hinted, true).verdict, Verdict::integrated);
    EXPECT_EQ(decide(cuda_program_at("/opt/app"), true).verdict, Verdict::discrete);
}

TEST_F(Order, AHostIsNeitherMaskedNorPromoted) {
    Evidence terminal = program_at("/opt/unheard-of");
    terminal.identity.desktop_categories = {"System", "TerminalEmulator"};
    terminal.findings = {{"desk-work"}, {"plain-toolkit"}};
    terminal.desktop_entry_prefers_discrete = true;
    promote("/opt/unheard-of");
    for (const Knowledge knowledge : {Knowledge::all, Knowledge::no_rules}) {
        const Decision decision = decide(terminal, false, knowledge);
        EXPECT_TRUE(decision.host);
        EXPECT_FALSE(decision.light);
        EXPECT_EQ(decision.verdict, Verdict::integrated);
    }
}

TEST_F(Order, AWeakRuleGivesWayToInspection) {
    Evidence editor = program_at("/opt/editor");
    editor.identity.desktop_categories = {"IDE"};
    EXPECT_TRUE(decide(editor).host);
    editor.findings = {{"gl"}, {"godot"}};
    EXPECT_EQ(decide(editor).verdict, Verdict::discrete);
}

TEST_F(Order, AnInterpreterIsJudgedOnlyByWhatItIsGiven) {
    promote("/usr/bin/python3.11");
    EXPECT_EQ(decide(program_at("/usr/bin/python3.11")).verdict, Verdict::integrated);
    EXPECT_EQ(decide(cuda_program_at("/usr/bin/python3.11")).verdict, Verdict::discrete);
}

TEST_F(Order, InspectSetsABuiltInRuleAside) {
    user_rules(rule_text("name = 'code'", "inspect"));
    EXPECT_EQ(decide(cuda_program_at("/opt/code")).verdict, Verdict::discrete);
}

TEST_F(Order, ARuleForTheIntegratedGpuMasksUnlessTheProgramComputes) {
    user_rules(rule_text("name = 'app'", "integrated"));
    EXPECT_TRUE(decide(program_at("/opt/app")).light);
    EXPECT_FALSE(decide(cuda_program_at("/opt/app")).light);
}

TEST_F(Order, APromotionLapsesAndCanBeSwitchedOff) {
    promote("/opt/old", time(nullptr) - 31 * 86400);
    promote("/opt/new", time(nullptr) - 29 * 86400);
    EXPECT_EQ(decide(program_at("/opt/old")).verdict, Verdict::integrated);
    EXPECT_EQ(decide(program_at("/opt/new")).verdict, Verdict::discrete);
    EXPECT_EQ(decide(program_at("/opt/new"), false, Knowledge::no_rules).verdict, Verdict::integrated);
    box.write("etc/config.toml", "[learning]\nenabled = false\n");
    EXPECT_EQ(decide(program_at("/opt/new")).verdict, Verdict::integrated);
}

TEST_F(Order, ABrokenRuleIsOneLineAndTakesNoOtherWithIt) {
    const std::string good = rule_text("name = 'before'", "discrete");
    for (const char* broken :
         {"[[rule]]\nname = 'app\ngpu = 'discrete'\n", "[[rule]]\nname = ['app',\n",
          "[[rule]\nname = 'app'\n", "[[rule]]\nname = 'app'\ngpu = 'discrete'\nwhen = 'battery'\n",
          "[[rule]]\nname = 'app'\ngpu = 'fast'\n", "[[rule]]\nname = 'app'\n",
          "[[rule]]\ngpu = 'discrete'\n", "[[rule]]\npath = 'app'\ngpu = 'discrete'\n",
          "[[rule]]\nname = 'app'\nsteam = 1\ngpu = 'discrete'\n",
          "[[rules]]\nname = 'app'\ngpu = 'discrete'\n"}) {
        SCOPED_TRACE(broken);
        user_rules(good + broken + rule_text("name = 'after'", "discrete"));
        EXPECT_THAT(decide(program_at("/app")).warnings,
                    ElementsAre(testing::ContainsRegex("a\\.toml:[4-7]: ")));
        EXPECT_EQ(decide(program_at("/app")).basis, Basis::inspection);
        EXPECT_EQ(decide(program_at("/before")).basis, Basis::user_rule);
        EXPECT_EQ(decide(program_at("/after")).basis, Basis::user_rule);
    }
}

TEST_F(Order, TheBuiltInRulesAreValid) {
    const RuleSet rules = RuleSet::load(box.environment);
    EXPECT_THAT(rules.warnings(), IsEmpty());
    for (const Rule& rule : rules.rules())
        EXPECT_EQ(std::ranges::count(rules.rules(), rule.condition, &Rule::condition), 1)
            << rule.condition.pattern;
}

} // namespace
} // namespace gpurun
