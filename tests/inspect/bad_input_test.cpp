#include "base/files.h"
#include "tests/inspect/programs.h"

#include <elf.h>
#include <sys/fsuid.h>
#include <sys/stat.h>

namespace gpurun {
namespace {

using testing::Contains;
using testing::HasSubstr;

class BadElf : public Programs {
protected:
    // An intact program, changed through its headers.
    std::string edited(const std::function<void(Elf64_Ehdr&, std::span<Elf64_Phdr>)>& edit) const {
        std::string bytes = must(read_file(gl_program("intact", scene_calls())));
        auto& header = *reinterpret_cast<Elf64_Ehdr*>(bytes.data());
        edit(header, {reinterpret_cast<Elf64_Phdr*>(bytes.data() + header.e_phoff), header.e_phnum});
        return sandbox.write("edited", bytes, 0755);
    }

    long peak_kib(const std::string& path) const {
        const Captured result =
            sandbox.run({"/usr/bin/time", "-f", "%M", "gpurunctl", "explain", "--no-cache", path});
        EXPECT_EQ(result.status, 0) << result.error;
        return parse_integer<long>(trim(result.error)).value();
    }
};

TEST_F(BadElf, TruncationIsExplained) {
    const std::string whole = must(read_file(gl_program("intact", scene_calls())));
    for (const size_t size : {5, 40, 70, 700, 5000}) {
        const Decision result = decision(sandbox.write("cut", whole.substr(0, size), 0755));
        EXPECT_EQ(result.verdict, Verdict::integrated);
        EXPECT_THAT(result.reasons,
                    Contains(testing::ContainsRegex("cannot inspect .*/cut: .*(truncated|damaged)")))
            << size;
    }
}

TEST_F(BadElf, DamagedSectionHeadersDoNotMatter) {
    EXPECT_TRUE(is_discrete(edited([](Elf64_Ehdr& header, auto) { header.e_shoff = UINT64_MAX - 8; })));
    EXPECT_TRUE(is_discrete(edited([](Elf64_Ehdr& header, auto) { header.e_shnum = 0xfe00; })));
    EXPECT_TRUE(is_discrete(edited([](Elf64_Ehdr& header, auto) { header.e_shstrndx = 0xfe00; })));
}

TEST_F(BadElf, AnUnusableLibraryIsExplained) {
    const std::string lib = library("lib/libx.so");
    const std::string app = program("app", source({}), {lib, "-Wl,-rpath,$ORIGIN/lib"});
    const auto problems_after = [&](const std::function<int()>& replace) {
        EXPECT_EQ(unlink(lib.c_str()), 0);
        EXPECT_EQ(replace(), 0);
        return evidence(app).problems;
    };
    EXPECT_THAT(problems_after([&] { return mkfifo(lib.c_str(), 0600); }),
                Contains(HasSubstr("not a regular file")));
    EXPECT_THAT(problems_after([&] { return symlink("/dev/zero", lib.c_str()); }),
                Contains(HasSubstr("not a regular file")));
    EXPECT_THAT(problems_after([&] { return symlink("libx.so", lib.c_str()); }),
                Contains(HasSubstr("symbolic links")));
    EXPECT_THAT(problems_after([&] { return symlink("/etc/passwd", lib.c_str()); }),
                Contains(HasSubstr("not an ELF file")));
}

TEST_F(BadElf, AnExecuteOnlyProgramIsExplained) {
    const std::string app = gl_program("app", scene_calls());
    ASSERT_EQ(chmod(app.c_str(), 0111), 0);
    ASSERT_EQ(chmod(sandbox.path().c_str(), 0755), 0);
    const uid_t before = setfsuid(65534); // Root can read every file; for anyone else this changes nothing.
    EXPECT_THAT(decision(app).reasons, Contains(HasSubstr("Permission denied")));
    setfsuid(before);
}

TEST_F(BadElf, TwoGigabytesTakeLittleMemory) {
#ifdef __SANITIZE_ADDRESS__
    GTEST_SKIP() << "the sanitizer's own memory would be measured";
#endif
    constexpr off_t size = off_t{2} << 30;
    const std::string huge = edited([](Elf64_Ehdr& header, std::span<Elf64_Phdr> segments) {
        header.e_shoff = header.e_shnum = 0;
        for (Elf64_Phdr& segment : segments)
            segment.p_filesz = size - segment.p_offset;
    });
    ASSERT_EQ(truncate(huge.c_str(), size), 0);
    EXPECT_LT(peak_kib(huge), 50 << 10);

    const std::string many_sections = edited([](Elf64_Ehdr& header, auto) {
        header.e_shnum = 0;
        reinterpret_cast<Elf64_Shdr*>(reinterpret_cast<char*>(&header) + header.e_shoff)->sh_size =
            30'000'000;
    });
    ASSERT_EQ(truncate(many_sections.c_str(), size), 0);
    EXPECT_LT(peak_kib(many_sections), 50 << 10);
}

} // namespace
} // namespace gpurun
