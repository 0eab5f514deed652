#include "base/files.h"
#include "elf/closure.h"
#include "tests/inspect/programs.h"

namespace gpurun {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

// The real ld.so is the judge: it must load the same files in the same order.
class LikeLdSo : public Programs {
protected:
    std::string needing(const std::string& path, const std::string& needed, Strings flags = {}) const {
        flags.push_back(needed);
        return path.contains(".so") ? library(path, {}, flags) : program(path, source({}), flags);
    }
    static std::string rpath(const std::string& list) { return "-Wl,--disable-new-dtags,-rpath," + list; }
    static std::string runpath(const std::string& list) { return "-Wl,--enable-new-dtags,-rpath," + list; }

    Strings walk(const std::string& path, const std::string& root = "") {
        View view = must(View::open({{path}, sandbox.path(), {}}, root));
        Strings loaded;
        Closure closure(view, library_path, [&](const LoadedObject& object, const ElfFile&, const auto&) {
            if (object.requester && !base_name(object.path).starts_with("ld-"))
                loaded.push_back(view.real_path(object.path));
            Closure::Requests requests;
            for (const std::string& name : object.linkage.needed)
                requests.push_back({name});
            return requests;
        });
        closure.load_program(view.real_path(path));
        problems = closure.problems();
        return loaded;
    }

    Strings agreed(const std::string& path) {
        const std::string listing = sandbox
                                        .run({"env", "-C", sandbox.path(), "LD_TRACE_LOADED_OBJECTS=1",
                                              "LD_LIBRARY_PATH=" + join(library_path, ":"), path})
                                        .output;
        Strings expected;
        for (const std::string_view line : split(listing, "\n")) {
            const auto words = split(line, " \t");
            const std::string file(words.at(words.size() - 2));
            const std::string real = real_path(file.starts_with('/') ? file : sandbox.path(file));
            if (!real.empty() && !base_name(real).starts_with("ld-"))
                expected.push_back(real);
        }
        Strings loaded = walk(path);
        EXPECT_EQ(loaded, expected) << listing;
        EXPECT_EQ(problems.empty(), !listing.contains("not found")) << listing;
        return loaded;
    }

    Strings library_path;
    Strings problems;
};

TEST_F(LikeLdSo, InstalledPrograms) {
    for (const char* path : {"/bin/ls", "/bin/bash", "/usr/bin/clang", "/usr/bin/readelf"})
        EXPECT_THAT(agreed(path), Contains(HasSubstr("libc.so")));
}

TEST_F(LikeLdSo, RpathIsInheritedButRunpathIsNot) {
    const std::string inner = library("lib/libinner.so");
    const std::string outer = needing("lib/libouter.so", inner);
    EXPECT_THAT(agreed(needing("with-rpath", outer, {rpath("$ORIGIN/lib")})), Contains(inner));
    agreed(needing("with-runpath", outer, {runpath("${ORIGIN}/lib")}));
    EXPECT_THAT(problems, ElementsAre(HasSubstr("cannot find libinner.so")));
}

TEST_F(LikeLdSo, ALibrarysRunpathSwitchesOffInheritedRpath) {
    const std::string outer = needing("lib/libouter.so", library("lib/libinner.so"), {runpath("/nowhere")});
    agreed(needing("app", outer, {rpath("$ORIGIN/lib")}));
    EXPECT_EQ(problems.size(), 1U);
}

TEST_F(LikeLdSo, LibraryPathComesAfterRpathAndBeforeRunpath) {
    const std::string built_in = library("built-in/libx.so");
    const std::string chosen = library("chosen/libx.so");
    library_path = {"missing", "chosen"};
    EXPECT_THAT(agreed(needing("with-rpath", built_in, {rpath("$ORIGIN/built-in")})), Contains(built_in));
    EXPECT_THAT(agreed(needing("with-runpath", built_in, {runpath("$ORIGIN/built-in")})), Contains(chosen));
}

TEST_F(LikeLdSo, OriginIsWhereTheProgramReallyIs) {
    const std::string lib = library("opt/lib/libx.so");
    const std::string app = needing("opt/bin/app", lib, {runpath("$ORIGIN/../lib")});
    EXPECT_THAT(agreed(sandbox.link("bin/app", app)), Contains(lib));
}

TEST_F(LikeLdSo, LibAndEmptyElementsExpand) {
    for (const char* directory : {"lib", "lib64", "lib/x86_64-linux-gnu", "lib/aarch64-linux-gnu"})
        library(std::string(directory) + "/libx.so");
    const std::string here = library("libhere.so");
    agreed(needing("app", sandbox.path("lib/libx.so"), {here, runpath("$ORIGIN/$LIB::/nowhere")}));
    EXPECT_THAT(problems, IsEmpty());
}

TEST_F(LikeLdSo, HardwareLevelsComeFirst) {
    for (const char* level : {"x86-64-v2", "x86-64-v3", "x86-64-v4", "x86-64-v9"})
        library(formatted("lib/glibc-hwcaps/{}/libx.so", level));
    EXPECT_THAT(agreed(needing("app", library("lib/libx.so"), {runpath("$ORIGIN/lib")})),
                Contains(HasSubstr("libx.so")));
}

TEST_F(LikeLdSo, OtherArchitecturesArePassedOver) {
    const std::string native = library("native/libx.so");
    sandbox.write("foreign/empty.c", "");
    must_run({"clang", "--target=i386-linux-gnu", "-fuse-ld=lld", "-nostdlib", "-shared", "-o",
              sandbox.path("foreign/libx.so"), sandbox.path("foreign/empty.c")});
    EXPECT_THAT(agreed(needing("app", native, {runpath("$ORIGIN/foreign:$ORIGIN/native")})),
                Contains(native));
}

TEST_F(LikeLdSo, LoopsEnd) {
    const std::string second = needing("libsecond.so", library("libfirst.so"));
    const std::string first = needing("libfirst.so", second);
    EXPECT_THAT(agreed(needing("app", first, {rpath("$ORIGIN")})), testing::IsSupersetOf({first, second}));
}

TEST_F(LikeLdSo, ASysrootHasItsOwnCacheAndLinks) {
    const std::string cached = library("root/opt/cached/libcached.so.1", {}, {"-nostdlib"});
    const std::string linked = library("root/store/liblinked.so", {}, {"-nostdlib"});
    sandbox.link("root/usr/lib/liblinked.so", "/store/liblinked.so");
    program("root/app", source({}), {cached, linked});
    sandbox.write("root/etc/ld.so.conf", "/opt/cached\n");
    must_run({"/sbin/ldconfig", "-r", sandbox.path("root")});

    EXPECT_THAT(walk("/app", sandbox.path("root")),
                ElementsAre("/opt/cached/libcached.so.1", "/store/liblinked.so"));
    EXPECT_THAT(problems, ElementsAre(HasSubstr("cannot find libc.so.6")))
        << "this machine's must not be used";
}

} // namespace
} // namespace gpurun
