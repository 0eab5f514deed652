#include "base/files.h"
#include "history/history.h"
#include "tests/simulator/simulation.h"

#include <gmock/gmock.h>
#include <sys/inotify.h>

#include <list>

namespace gpurun {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::UnorderedElementsAre;

const std::string card = "0000:01:00.0";
const std::string integrated_node = "LOAD_NODES=/dev/dri/renderD128";
const std::string cuda_nodes = "LOAD_NODES=/dev/nvidia0 /dev/nvidia-uvm";
// Well over 100, so that it saturates however late a busy machine lets it publish.
const Strings saturating{integrated_node, "LOAD_ENGINE=render", "LOAD_PERCENT=400"};

// A simulated machine on which `gpurunctl learn` runs, and where any program can be given a GPU load.
struct Desk : Simulation {
    explicit Desk(const std::string& machine = "laptop") : Simulation(machine, WithDaemon::no) {
        write("etc/config.toml", "[learning]\ninterval = '30ms'\nsustained = '250ms'\n");
        compile("load.so", must(read_file(source_path("tests/learning/gpu_load.c"))),
                {"-shared", "-fPIC", "-pthread"});
        compile("waiter", "#include <unistd.h>\nint main() { pause(); }");
        testbed.make_directory("/proc");
    }

    std::string install(const std::string& relative) {
        return write(relative, must(read_file(path("waiter"))), 0755);
    }

    pid_t load(Strings variables, const Strings& argv) {
        variables.insert(
            variables.begin(),
            {"env", formatted("LD_PRELOAD={}:{}", environment.value("LD_PRELOAD"), path("load.so"))});
        variables.insert(variables.end(), argv.begin(), argv.end());
        return running.emplace_back(command(variables)).pid();
    }

    Strings learned() const {
        Strings programs;
        for (const Promotion& each : read_history(history_path(environment)).value_or(History()))
            programs.push_back(each.program);
        return programs;
    }

    bool learns(const std::string& program) {
        if (!service)
            service.emplace(command({"gpurunctl", "learn"}));
        return eventually([&] { return std::ranges::contains(learned(), program); });
    }

    // Once two heavy programs in a row have been promoted, all that were started before have had their
    // chance.
    Strings learned_in_the_end(const Strings& heavy = saturating) {
        for (const char* name : {"witness/1", "witness/2"}) {
            load(heavy, {install(name)});
            EXPECT_TRUE(learns(path(name))) << service->output();
        }
        Strings programs = learned();
        std::erase_if(programs, [](const std::string& each) { return each.contains("/witness/"); });
        return programs;
    }

    void remember(const std::string& program, time_t days_ago) const {
        const time_t when = time(nullptr) - days_ago * 86400;
        must(change_history(history_path(environment),
                            [&](History& history) { history.push_back({program, false, when, when}); }));
    }

    Json explain(Strings argv) const {
        argv.insert(argv.begin(), {"gpurunctl", "explain", "--json"});
        return run_json(argv);
    }

    std::list<Background> running;
    std::optional<Background> service;
};

TEST(Learning, AProgramThatSaturatedTheIntegratedGpuMovesUntilItIsForgotten) {
    Desk desk;
    const std::string game = desk.install("bin/game");
    const auto placement = [&] { return desk.run({"gpurun", "--dry-run", "game"}).output; };
    EXPECT_THAT(placement(), HasSubstr("GPURUN_GPU=0000:00:02.0"));
    desk.load(saturating, {"game"});
    ASSERT_TRUE(desk.learns(game)) << desk.service->output();
    desk.running.clear();

    EXPECT_THAT(placement(), HasSubstr("GPURUN_GPU=" + card));
    EXPECT_THAT(desk.run({"gpurunctl", "explain", "game"}).output,
                HasSubstr("it saturated the integrated GPU"));
    EXPECT_THAT(desk.run({"gpurunctl", "history"}).output, HasSubstr(game));
    EXPECT_EQ(desk.shell("cd home/.local/state; stat -c %a gpurun gpurun/*").output, "700\n600\n");
    EXPECT_EQ(desk.service->output(), "") << "the journal is told nothing";

    EXPECT_EQ(desk.run({"gpurunctl", "forget", "game"}).status, 0);
    EXPECT_THAT(placement(), HasSubstr("GPURUN_GPU=0000:00:02.0"));
    EXPECT_EQ(desk.run({"grep", "-rl", "saturated", "home"}).output, "");
    EXPECT_EQ(desk.wakes(card), 0);
}

TEST(Learning, LightDrawingAndVideoDoNotCount) {
    Desk desk;
    desk.load({integrated_node, "LOAD_ENGINE=rcs", "LOAD_PERCENT=70"}, {desk.install("bin/editor")});
    desk.load({integrated_node, "LOAD_ENGINE=video", "LOAD_PERCENT=400"}, {desk.install("bin/player")});
    desk.load({"LOAD_NODES=/dev/nvidia0"}, {desk.install("bin/sent-there-by-a-flag")});
    EXPECT_THAT(desk.learned_in_the_end({integrated_node, "LOAD_ENGINE=rcs", "LOAD_PERCENT=90"}), IsEmpty());
}

TEST(Learning, CudaCountsOnlyWithAContextAndWork) {
    Desk desk;
    desk.load({cuda_nodes}, {desk.install("bin/prober")});
    desk.load({cuda_nodes, "LOAD_CONTEXT=1", "LOAD_IDLE=1"}, {desk.install("bin/idler")});
    desk.load({cuda_nodes, "LOAD_CONTEXT=1"}, {desk.install("bin/solver")});
    ASSERT_TRUE(desk.learns(desk.path("bin/solver")));
    EXPECT_THAT(desk.learned_in_the_end(), ElementsAre(desk.path("bin/solver")));
    const Json answer = desk.explain({"solver"});
    EXPECT_EQ(answer["basis"], "history");
    EXPECT_EQ(answer["compute"], true);
}

TEST(Learning, AScriptIsPromotedButNeverItsInterpreterOrAHost) {
    Desk desk;
    const std::string script =
        desk.write("work/train.py", "import os, signal\nos.chdir('/')\nsignal.pause()\n");
    desk.load(saturating, {"PWD=" + desk.path(), "python3", "work/train.py"});
    desk.load(saturating, {"python3", "-c", "import signal; signal.pause()"});
    desk.load(saturating, {desk.install("bin/node"), "game.js"});
    desk.load(saturating, {desk.write("bin/demo", "#!" + desk.install("bin/unheard-of") + "\n", 0755)});
    desk.load(saturating, {desk.install("bin/kitty")});
    desk.load(saturating, {desk.install("bin/firefox")});
    desk.write("home/.local/share/applications/new-term.desktop",
               "[Desktop Entry]\nType=Application\nName=New\nExec=new-term\nCategories=TerminalEmulator;\n");
    desk.load(saturating, {desk.install("bin/new-term")});
    ASSERT_TRUE(desk.learns(script));
    EXPECT_THAT(desk.learned_in_the_end(), ElementsAre(script));
    EXPECT_EQ(desk.explain({"python3", "work/train.py", "--epochs", "3"})["verdict"], "discrete");
    EXPECT_EQ(desk.explain({"python3"})["verdict"], "integrated");
    EXPECT_EQ(desk.run({"gpurunctl", "forget", "python3", "work/train.py"}).status, 0);
}

TEST(Learning, AProcessIsKnownByWhatLaunchesIt) {
    Desk desk;
    const auto with = [](Strings variables) {
        variables.insert(variables.end(), saturating.begin(), saturating.end());
        return variables;
    };
    desk.install("bin/flatpak");
    const std::string image = desk.install("Game.AppImage");
    desk.write("bin/wrapped", "#!/bin/sh\nexec " + desk.install("lib/real") + " \"$@\"\n", 0755);
    desk.load(with({"SteamAppId=2280"}), {desk.install("steam/doom")});
    desk.load(with({"FLATPAK_ID=org.example.Game"}), {desk.install("app/game")});
    desk.load(with({"APPIMAGE=" + image, "APPDIR=" + desk.path("mount")}), {desk.install("mount/game")});
    desk.load(saturating, {desk.path("lib/real")});
    desk.load(saturating, {desk.install("games/Quake.exe")});
    EXPECT_THAT(desk.learned_in_the_end(),
                UnorderedElementsAre("steam:2280", "flatpak:org.example.Game", image, desk.path("lib/real"),
                                     desk.path("games/Quake.exe")));
    for (const Strings& argv :
         {Strings{"wrapped"}, Strings{"flatpak", "run", "org.example.Game"}, Strings{image}})
        EXPECT_EQ(desk.explain(argv)["basis"], "history") << argv[0];
    desk.environment.set("SteamAppId", "2280");
    EXPECT_EQ(desk.explain({"true"})["basis"], "history");
}

TEST(Learning, UseOnTheDiscreteCardConfirmsAndDisuseExpires) {
    Desk desk;
    desk.remember(desk.install("bin/played"), 29);
    desk.remember(desk.install("bin/left-open"), 29);
    desk.remember(desk.install("bin/abandoned"), 31);
    desk.load({"LOAD_NODES=/dev/nvidia0"}, {"played"});
    desk.load({"LOAD_NODES=/dev/nvidia0", "LOAD_IDLE=1"}, {"left-open"});
    EXPECT_THAT(desk.learned_in_the_end(), ElementsAre(desk.path("bin/played"), desk.path("bin/left-open")));
    const auto days_left = [&](size_t index) {
        return (desk.run_json({"gpurunctl", "history", "--json"})["programs"][index].value("expires",
                                                                                           time_t{0}) -
                time(nullptr)) /
               86400;
    };
    EXPECT_TRUE(eventually([&] { return days_left(0) >= 29; }));
    EXPECT_LE(days_left(1), 1);
}

TEST(Learning, NeverReadsTheFdinfoOfADiscreteXeCard) {
    Desk desk;
    desk.plug({{"address", "0000:03:00.0"},
               {"id", "8086:e20b"},
               {"driver", "xe"},
               {"sleeps", true},
               {"bridges", {"0000:00:06.0"}}});
    const pid_t pid = desk.load({"LOAD_NODES=/dev/dri/renderD130", "LOAD_ENGINE=rcs", "LOAD_PERCENT=90"},
                                {desk.install("bin/game")});
    const std::string fdinfo = formatted("{}/proc/{}/fdinfo", desk.testbed.root(), pid);
    ASSERT_TRUE(eventually([&] { return path_exists(fdinfo); }));
    const UniqueFd reads(inotify_init1(IN_CLOEXEC));
    ASSERT_GE(inotify_add_watch(reads.get(), fdinfo.c_str(), IN_ACCESS), 0);
    desk.learned_in_the_end();
    EXPECT_FALSE(wait_readable(reads.get(), Clock::now()));
}

TEST(Learning, StartsAfreshAfterDamageButKeepsALaterFormat) {
    Desk desk;
    const std::string later = R"({"version": 2})";
    const std::string file = desk.write("home/.local/state/gpurun/history.json", later);
    desk.load(saturating, {desk.install("bin/game")});
    desk.service.emplace(desk.command({"gpurunctl", "learn"}));
    ASSERT_TRUE(eventually([&] { return desk.service->output().contains("from a later gpurun"); }));
    EXPECT_EQ(desk.run({"gpurunctl", "forget", "--all"}).status, 1);
    EXPECT_EQ(must(read_file(file)), later);

    desk.write("home/.local/state/gpurun/history.json", "{\"version\": 1, \"progr");
    desk.learned_in_the_end();
    EXPECT_TRUE(path_exists(damaged_history_path(file)));
    desk.service.reset();
    EXPECT_EQ(desk.run({"gpurunctl", "forget", "--all"}).status, 0);
    EXPECT_THAT(desk.learned(), IsEmpty());
    EXPECT_FALSE(path_exists(damaged_history_path(file)));
}

TEST(Learning, ForgetTakesAKeyOrTheNameOfAProgramThatIsGone) {
    Desk desk;
    for (const char* program : {"/gone/game", "steam:2280", "flatpak:org.example.App", "/gone/other"})
        desk.remember(program, 0);
    for (const char* word : {"game", "steam:2280", "org.example.App"})
        EXPECT_EQ(desk.run({"gpurunctl", "forget", word}).status, 0) << word;
    EXPECT_EQ(desk.run({"gpurunctl", "forget", "game"}).status, 1);
    EXPECT_EQ(desk.run({"gpurunctl", "forget"}).status, 2);
    EXPECT_THAT(desk.learned(), ElementsAre("/gone/other"));
}

} // namespace
} // namespace gpurun
