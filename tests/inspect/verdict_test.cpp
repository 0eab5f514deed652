#include "base/files.h"
#include "tests/inspect/programs.h"

namespace gpurun {
namespace {

using testing::Contains;
using testing::HasSubstr;

using Verdicts = Programs;

Strings all_gl_functions() {
    return {"glViewport",      "glFrustum",    "glLightfv", "glNormal3f", "glCullFace",     "glFogf",
            "glPolygonOffset", "glEvalPoint2", "glIndexsv", "glRectsv",   "glRasterPos4sv", "glTexCoord1sv"};
}

TEST_F(Verdicts, ASceneIsDiscreteButLinkingOpenGlIsNot) {
    const std::string scene = gl_program("scene", scene_calls());
    EXPECT_THAT(decision(scene).reasons, Contains("It sets up a perspective camera: glFrustum (+9)"));
    EXPECT_EQ(decision(scene, true).verdict, Verdict::discrete);
    EXPECT_FALSE(decision(scene).compute);
    EXPECT_FALSE(is_discrete(gl_program("sprites", sprite_calls())));
    EXPECT_FALSE(is_discrete(program("vulkan", source({}), {library("libvulkan.so.1")})));
}

TEST_F(Verdicts, OwnLibrariesCountAndToolkitsDoNot) {
    const auto through = [&](const std::string& name) {
        const std::string inner = module("lib/" + name, source(scene_calls()));
        return program(
            "app", source({}),
            {library("lib/libouter.so", {}, {inner}), "-Wl,--disable-new-dtags,-rpath,$ORIGIN/lib"});
    };
    EXPECT_TRUE(is_discrete(through("libscene.so")));
    EXPECT_FALSE(is_discrete(through("libQt6Gui.so.6")));
}

TEST_F(Verdicts, LookedUpFunctionsCountUnlessAllAreNamed) {
    EXPECT_TRUE(is_discrete(program("picky", source({}, scene_calls()))));
    Strings table = all_gl_functions();
    table.insert(table.end(),
                 {"GL_WIN_phong_shading", "GL_WIN_specular_fog", "glFrustumNV", "GL_SGIX_shadow_map"});
    const std::string loader = gl_program("loader", sprite_calls(), table);
    EXPECT_THAT(signals(loader), testing::UnorderedElementsAre("gl", "gl-loader-table"));
    EXPECT_FALSE(is_discrete(gl_program("binding", all_gl_functions())));
    EXPECT_TRUE(is_discrete(gl_program("both", scene_calls(), table)));
}

TEST_F(Verdicts, ShadersShowThroughALoaderTable) {
    const std::string shader = "uniform mat3 normalMatrix; uniform vec3 lightDir; float specular, shininess;";
    Strings strings = all_gl_functions();
    strings.push_back(shader);
    EXPECT_TRUE(is_discrete(gl_program("shaded", sprite_calls(), strings)));
    EXPECT_FALSE(is_discrete(program("ray-tracer", source({}, {shader})))) << "it uses no GPU";
}

TEST_F(Verdicts, FunctionPointersOfEpoxyAndGlewAreCalls) {
    EXPECT_TRUE(
        is_discrete(gl_program("app", {"epoxy_glFrustum", "epoxy_glLightfv", "__glewPolygonOffset"})));
}

TEST_F(Verdicts, DlopenNamesAreFollowed) {
    module("lib/libscene.so", source(scene_calls()));
    EXPECT_TRUE(is_discrete(program("app", source({}, {"libscene.so"}), {"-Wl,-rpath,$ORIGIN/lib"})));
    EXPECT_TRUE(decision(program("solver", source({}, {"libcuda.so.1"}))).compute);
    EXPECT_FALSE(
        is_discrete(program("player", source({}, {"libcuda.so.1", "libnvcuvid.so.1", "cuLaunchKernel"}))));
    EXPECT_FALSE(is_discrete(program("monitor", source({}, {"libnvidia-ml.so.1"}))));
    EXPECT_FALSE(is_discrete(program("help", source({}, {"is libcuda.so.1 installed?"}))));
}

TEST_F(Verdicts, DlopenNotesCountUnlessOnlySuggested) {
    const auto noting = [&](const std::string& priority) {
        const Json note = Json::array({{{"soname", {"libcuda.so.1"}}, {"priority", priority}}});
        return program(priority, formatted(R"(
            __attribute__((section(".note.dlopen"), aligned(4), used))
            static const struct {{ int owner_size, size, type; char owner[4], json[80]; }} note =
                {{4, 80, 0x407c0c0a, "FDO", {}}};
            {})",
                                           dump_json(dump_json(note)), source({})));
    };
    EXPECT_TRUE(decision(noting("required")).compute);
    EXPECT_FALSE(is_discrete(noting("suggested")));
}

TEST_F(Verdicts, ARendererMayBeAPlugin) {
    const std::string gl = library("stand-in/libGL.so.1");
    module("one/lib/viewer/video/renderer.so", source(scene_calls()), {gl});
    module("two/plugins/renderer.so", source(scene_calls()), {gl});
    EXPECT_TRUE(is_discrete(program("one/bin/viewer", source({}))));
    EXPECT_FALSE(is_discrete(program("one/bin/other", source({}))));
    const std::string app = program("two/app", source({}));
    EXPECT_TRUE(is_discrete(app));
    desktop_entry(app, "Categories=AudioVideo;Player;");
    EXPECT_FALSE(is_discrete(app)) << "a player's visualisation is an option";
}

TEST_F(Verdicts, OnlyRenderersCountAmongLibrariesThatMerelyLieNearby) {
    const std::string gl = library("stand-in/libGL.so.1");
    module("prefix/lib/libscene.so", source(scene_calls()), {gl});
    module("game/libscene.so", source(scene_calls()), {gl});
    EXPECT_FALSE(is_discrete(program("prefix/bin/tool", source({}), {"-Wl,-rpath,$ORIGIN/../lib"})));
    const std::string game = program("game/start", source({}));
    EXPECT_FALSE(is_discrete(game));
    module("game/renderer_opengl.so", source(scene_calls()), {gl});
    EXPECT_TRUE(is_discrete(game));
}

TEST_F(Verdicts, EnginesAreKnownByTheirLayout) {
    const auto beside = [&](const std::string& path, const std::string& file) {
        sandbox.write(file, "");
        return program(path, source({}));
    };
    EXPECT_TRUE(is_discrete(beside("unity/Game.x86_64", "unity/Game_Data/globalgamemanagers")));
    EXPECT_FALSE(is_discrete(program("unity/CrashHandler", source({}))));
    EXPECT_TRUE(
        is_discrete(beside("ue/Game/Binaries/Linux/Game-Linux-Shipping", "ue/Game/Content/Paks/a.pak")));
    EXPECT_TRUE(is_discrete(beside("godot/game.x86_64", "godot/game.pck")));
    sandbox.write("electron/resources/app.asar", "");
    EXPECT_FALSE(is_discrete(gl_program("electron/chat", scene_calls(), {"libcuda.so.1"})));
}

TEST_F(Verdicts, HintsDecideOnlyOnMains) {
    const std::string app = gl_program("app", sprite_calls());
    desktop_entry(app, "Categories=Science;\nComment=Plots in 3D");
    EXPECT_EQ(decision(app, false).verdict, Verdict::discrete);
    EXPECT_EQ(decision(app, true).verdict, Verdict::integrated);
    EXPECT_THAT(decision(app, true).reasons.front(), HasSubstr("On battery"));
    EXPECT_TRUE(decision(program("solver", source({}), {library("libcudart.so.13")}), true).compute);
}

TEST_F(Verdicts, LightNeedsPositiveEvidence) {
    const std::string plain = program("plain", source({}));
    EXPECT_FALSE(decision(plain).light);
    desktop_entry(plain, "Categories=Utility;TextEditor;");
    EXPECT_TRUE(decision(plain).light);

    const std::string gtk = library("libgtk-4.so.1");
    EXPECT_TRUE(decision(program("dialog", source({}), {gtk})).light);
    EXPECT_FALSE(decision(program("launcher", source({"execv"}), {gtk})).light);
    EXPECT_FALSE(decision(program("broken", source({}), {gtk, library("gone/libgone.so")})).light);
}

TEST_F(Verdicts, CudaOutweighsALightCategory) {
    const std::string app = program("assistant", source({}), {library("libcublas.so.13")});
    desktop_entry(app, "Categories=Office;Chat;");
    EXPECT_TRUE(decision(app).compute);
}

TEST_F(Verdicts, SectionHeadersAreNotNeeded) {
    for (const std::string& path :
         {gl_program("imports", scene_calls()), program("names", source({}, scene_calls()))}) {
        must_run({"strip", path});
        EXPECT_TRUE(is_discrete(path));
        EXPECT_TRUE(is_discrete(sandbox.write("bare", without_section_headers(must(read_file(path))), 0755)));
    }
}

TEST_F(Verdicts, ForeignArchitecturesAreRead) {
    const std::string empty = sandbox.write("empty.c", source({}));
    const std::string scene = sandbox.write("scene.c", source(scene_calls()));
    for (const std::string target : {"i386", "aarch64", "armv7", "powerpc", "powerpc64"}) {
        const auto build = [&](const Strings& arguments) {
            Strings argv{"clang", "--target=" + target + "-linux-gnu", "-fuse-ld=lld", "-nostdlib", "-fPIC",
                         "-s"};
            argv.insert(argv.end(), arguments.begin(), arguments.end());
            must_run(argv);
        };
        const std::string lib = sandbox.write(target + "/libscene.so", "");
        const std::string app = sandbox.path(target + "/app");
        build({scene, "-shared", "-Wl,-soname,libscene.so", "-o", lib});
        build({empty, lib, "-Wl,-e,main,--allow-shlib-undefined,-rpath,$ORIGIN", "-o", app});
        EXPECT_THAT(signals(app), Contains("perspective")) << target;
    }
}

TEST_F(Verdicts, StockNvccOutputIsCompute) {
    if (sandbox.shell("PATH=$PATH:/usr/local/cuda/bin command -v nvcc").status != 0)
        GTEST_SKIP() << "nvcc is not installed";
    const std::string code = sandbox.write("a.cu", "__global__ void k() {}\nint main() { k<<<1, 1>>>(); }\n");
    const std::string app = sandbox.path("app");
    must_run({"sh", "-c", R"(PATH=$PATH:/usr/local/cuda/bin; nvcc "$0" -o "$1" && strip "$1")", code, app});
    EXPECT_THAT(signals(app), Contains("cuda-kernels"));
    EXPECT_TRUE(decision(app, true).compute);
    EXPECT_TRUE(decision(sandbox.write("bare", without_section_headers(must(read_file(app))), 0755)).compute);
}

TEST_F(Verdicts, AnEditorWithATerminalKeepsEveryDriver) {
    for (const bool terminal : {false, true}) {
        const std::string editor = program("editor", source(terminal ? Strings{"posix_openpt"} : Strings{}));
        desktop_entry(editor, "Categories=TextEditor;");
        EXPECT_EQ(decision(editor).light, !terminal);
    }
}

} // namespace
} // namespace gpurun
