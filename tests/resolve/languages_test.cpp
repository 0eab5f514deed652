#include "tests/resolve/commands.h"

namespace gpurun {
namespace {

// A virtual environment with a CUDA build of torch, and one with a CPU build.
class Python : public Commands {
protected:
    Python() {
        copy("bin/editor", "system/bin/python3.11");
        link("bin/python3", path("system/bin/python3.11"));
        for (const std::string name : {"gpu", "cpu"}) {
            link(name + "/bin/python", path("system/bin/python3.11"));
            write(name + "/pyvenv.cfg", "include-system-site-packages = false\n");
            install(name, "torch/__init__.py");
        }
        install("gpu", "torch/version.py", "cuda: Optional[str] = '12.4'\nhip = None\n");
        install("cpu", "torch/version.py", "cuda: Optional[str] = None\nhip = None\n");
        write("train.py", "import torch\n");
    }

    void install(const std::string& prefix, const std::string& file, const std::string& text = "") const {
        write(prefix + "/lib/python3.11/site-packages/" + file, text);
    }
};

TEST_F(Python, OnlyACudaBuildCounts) {
    EXPECT_EQ(need_of("gpu/bin/python train.py"), "compute");
    EXPECT_EQ(need_of("cpu/bin/python train.py"), "integrated");
    EXPECT_EQ(need_of("python3 train.py"), "integrated");
    EXPECT_EQ(need_of("python train.py", "PATH=$PWD/gpu/bin:$PATH"), "compute");
}

TEST_F(Python, EveryWayToStartAProgramIsKnown) {
    install("gpu", "tool/__init__.py");
    install("gpu", "tool/__main__.py", "from .engine import run\n");
    install("gpu", "tool/engine.py", "def run():\n    import torch.nn as nn\n");
    write("gpu/bin/tool", "#!" + path("gpu/bin/python") + "\nfrom tool.engine import run\nrun()\n", 0755);
    script("activated", "PATH=$PWD/gpu/bin:$PATH\npython -u train.py");
    for (const char* command : {"gpu/bin/python -W ignore -u train.py --flag", "gpu/bin/python -m tool",
                                "gpu/bin/python -m train", "gpu/bin/python -c 'import os, torch; print(1)'",
                                "gpu/bin/python -m cProfile -o out train.py", "gpu/bin/tool", "./activated"})
        EXPECT_EQ(need_of(command), "compute") << command;
    for (const char* command : {"gpu/bin/python", "gpu/bin/python -m json.tool train.py",
                                "gpu/bin/python -c 'print(\"import torch\")'"})
        EXPECT_EQ(need_of(command), "integrated") << command;
}

TEST_F(Python, LocalImportsAreFollowed) {
    write("project/main.py", "\xEF\xBB\xBF"
                             "from model import (\r\n    net,\r\n)\r\n");
    write("project/model/__init__.py", "import main\n");
    write("project/model/net.py", "from . import layers\n");
    write("project/model/layers.py", "from torch import nn\n");
    EXPECT_EQ(need_of("gpu/bin/python project/main.py"), "compute");
}

TEST_F(Python, CommentsStringsAndNamesakesDoNotCount) {
    for (const char* text : {"# import torch\n", "'''\nimport torch\n'''\n", "import torchless\n",
                             "x = \"import torch\"\n", "if TYPE_CHECKING:\n    import torch\n"}) {
        write("other.py", text);
        EXPECT_EQ(need_of("gpu/bin/python other.py"), "integrated") << text;
    }
    write("torch.py", "");
    EXPECT_EQ(need_of("gpu/bin/python train.py"), "integrated");
}

TEST_F(Python, OtherFrameworksAreToldFromTheirCpuBuilds) {
    for (const char* prefix : {"gpu", "cpu"})
        for (const std::string package : {"jax", "tensorflow", "numba", "numba/cuda"})
            install(prefix, package + "/__init__.py");
    install("gpu", "jax_plugins/xla_cuda12/__init__.py");
    install("gpu", "cupy/__init__.py");
    const std::string build_info = "tensorflow/python/platform/build_info.py";
    install("gpu", build_info, "build_info = collections.OrderedDict([('is_cuda_build', True)])\n");
    install("cpu", build_info, "build_info = collections.OrderedDict([('is_cuda_build', False)])\n");
    for (const std::string code :
         {"'import jax.numpy as jnp'", "'import tensorflow as tf'", "'import cupy'"}) {
        EXPECT_EQ(need_of("gpu/bin/python -c " + code), "compute") << code;
        EXPECT_EQ(need_of("cpu/bin/python -c " + code), "integrated") << code;
    }
    EXPECT_EQ(need_of("gpu/bin/python -c 'from numba import cuda'"), "compute");
    EXPECT_EQ(need_of("gpu/bin/python -c 'from numba import njit'"), "integrated");
}

TEST_F(Python, CondaEnvironmentsAreFound) {
    const std::string prefix = "home/miniconda3/envs/work";
    copy("bin/editor", "home/miniconda3/bin/conda");
    copy("bin/editor", prefix + "/bin/python3.11");
    link(prefix + "/bin/python", "python3.11");
    write(prefix + "/conda-meta/history", "");
    install(prefix, "torch/__init__.py");
    install(prefix, "torch/lib/libtorch_cuda.so");
    EXPECT_EQ(need_of(prefix + "/bin/python train.py"), "compute");
    EXPECT_EQ(need_of("home/miniconda3/bin/conda run -n work python train.py"), "compute");
    write("home/miniconda3/etc/profile.d/conda.sh",
          "conda() { eval \"$($CONDA_EXE shell.posix \"$@\")\"; }\n");
    write("home/miniconda3/bin/activate", "");
    for (const std::string activation : {". ~/miniconda3/etc/profile.d/conda.sh; conda activate work",
                                         "source ~/miniconda3/bin/activate work"}) {
        script("start", activation + "\npython train.py");
        EXPECT_EQ(need_of("./start"), "compute") << activation;
    }
}

TEST_F(Python, ASourceFolderBesideTheScriptsFolderIsFound) {
    write("project/scripts/run.py",
          "import sys\nsys.path.insert(0, str(Path(__file__).parent.parent / 'src'))\nimport net\n");
    write("project/src/net.py", "import torch\n");
    EXPECT_EQ(need_of("gpu/bin/python project/scripts/run.py"), "compute");
}

class Java : public Commands {
protected:
    void SetUp() override {
        if (!has("zip"))
            GTEST_SKIP() << "needs zip";
        copy("bin/editor", "bin/java");
        jar("lib/graphics", "org/lwjgl/opengl/GL11.class", "");
        jar("game", "org/example/Game.class", "Class-Path: lib/graph\r\n ics.jar\r\n");
        jar("notes", "org/example/Notes.class", "");
    }

    void jar(const std::string& name, const std::string& member, const std::string& manifest) const {
        write(name + "/" + member, "");
        write(name + "/META-INF/MANIFEST.MF", "Manifest-Version: 1.0\r\n" + manifest + "\r\n");
        must_run(formatted("cd {} && zip -qr $PWD.jar .", name));
    }
};

TEST_F(Java, TheClassPathShowsLibrariesFor3d) {
    script("start", R"(exec "${JAVA:-java}" -Xmx1g -cp "notes.jar:lib/*" org.example.Notes "$@")");
    for (const char* command : {"java -jar game.jar", "java -cp notes.jar:lib/graphics.jar a.B", "./start"})
        EXPECT_EQ(need_of(command), "discrete") << command;
    EXPECT_EQ(need_of("java -jar notes.jar game.jar"), "integrated");
}

TEST_F(Java, ABrokenJarIsNamed) {
    write("broken.jar", "PK\3\4 and no more");
    EXPECT_THAT(reasons_of("java -jar broken.jar"), testing::HasSubstr("broken.jar as a jar"));
}

} // namespace
} // namespace gpurun
