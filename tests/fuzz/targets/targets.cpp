#include "tests/fuzz/targets/targets.h"

#include "archive/jar.h"
#include "base/files.h"
#include "desktop_entry/exec.h"
#include "elf/library_cache.h"
#include "inspect/code_reader.h"
#include "inspect/description.h"
#include "inspect/inspect.h"
#include "pe/pe_image.h"
#include "python/source.h"
#include "signals/weigh.h"
#include "tests/support/sandbox.h"

#include <sys/mman.h>

namespace gpurun {
namespace {

void require(bool holds, const char* property) {
    if (!holds)
        throw std::logic_error(property);
}

bool fuzz_elf(std::string_view bytes) {
    UniqueFd fd(memfd_create("elf", MFD_CLOEXEC));
    must(write_all(fd.get(), bytes));
    const auto file = ElfFile::open(std::move(fd));
    if (!file)
        return false;
    require(file->interpreter().size() <= bytes.size(), "the interpreter's name is in the file");
    static Matcher matcher(builtin_catalogue());
    CodeReader(matcher).read(*file, file->sections());
    return true;
}

bool fuzz_library_cache(std::string_view bytes) {
    const Strings paths = cached_library_paths(bytes, "libscene.so");
    for (const std::string& path : paths)
        require(bytes.contains(path), "a path is in the cache");
    return !paths.empty();
}

bool fuzz_desktop_entry(std::string_view bytes) {
    const DesktopEntry entry(bytes);
    require(entry.serialize() == bytes, "parsing a desktop entry loses nothing");
    static Matcher matcher(builtin_catalogue());
    read_description(entry, matcher);
    const auto words = split_exec(entry.value("Exec"));
    return words && !without_field_codes(*words).empty();
}

bool fuzz_pe(std::string_view bytes) {
    const auto image = parse_pe(bytes);
    return image && !image->libraries.empty();
}

bool fuzz_jar(std::string_view bytes) {
    constexpr size_t most_entries = 100;
    const auto jar = parse_jar(bytes, most_entries);
    require(!jar || jar->entries_read <= most_entries, "a jar is read up to the limit");
    return jar && !jar->packages.empty();
}

bool fuzz_python(std::string_view bytes) {
    return !scan_python(bytes).imports.empty();
}

// The whole of inspection, on a program in a sysroot of its own, which is all that its content can refer to.
bool fuzz_program(std::string_view bytes) {
    static const Sandbox root;
    static const bool furnished = [] {
        for (const char* tool : {"bin/sh", "bin/env", "bin/python3", "bin/java", "bin/wine", "bin/game"})
            root.write(tool, must(read_file("/bin/true")), 0755);
        return true;
    }();
    root.write("opt/program", bytes, 0755);
    View view =
        must(View::open({{"/opt/program", "argument"}, "/", Environment({"PATH=/bin"})}, root.path()));
    const auto evidence = inspect(view);
    require(furnished && evidence, "a program that exists has evidence, whatever is in it");
    require(!weigh(*evidence, false).reasons.empty(), "a verdict has a reason");
    return evidence->problems.empty() || !evidence->findings.empty();
}

bool fuzz_shell(std::string_view bytes) {
    return fuzz_program("#!/bin/sh\n" + std::string(bytes));
}

} // namespace

const std::map<std::string, FuzzTarget>& fuzz_targets() {
    static const std::map<std::string, FuzzTarget> targets = {
        {"desktop_entry", fuzz_desktop_entry},
        {"elf", fuzz_elf},
        {"jar", fuzz_jar},
        {"library_cache", fuzz_library_cache},
        {"pe", fuzz_pe},
        {"program", fuzz_program},
        {"python", fuzz_python},
        {"shell", fuzz_shell},
    };
    return targets;
}

} // namespace gpurun
