#include "tests/inspect/programs.h"

#include "base/files.h"
#include "inspect/inspect.h"
#include "signals/weigh.h"

#include <elf.h>

namespace gpurun {

std::string Programs::source(const Strings& functions, const Strings& strings) {
    std::string declarations;
    std::string calls;
    for (const std::string& function : functions) {
        declarations += formatted("void {}();\n", function);
        calls += formatted("{}();\n", function);
    }
    for (size_t i = 0; i < strings.size(); ++i)
        declarations += formatted("const char text{}[] = {};\n", i, dump_json(strings[i]));
    return formatted("{}int main(void) {{\n{}return 0; }}\n", declarations, calls);
}

std::string Programs::library(const std::string& path, const Strings& functions, Strings flags) const {
    std::string definitions;
    for (const std::string& function : functions)
        definitions += formatted("void {}(void) {{}}\n", function);
    return module(path, definitions, std::move(flags));
}

std::string Programs::module(const std::string& path, const std::string& source, Strings flags) const {
    flags.insert(flags.begin(), {"-shared", "-fPIC", formatted("-Wl,-soname,{}", base_name(path))});
    return program(path, source, std::move(flags));
}

std::string Programs::program(const std::string& path, const std::string& source, Strings flags) const {
    flags.insert(flags.begin(), {"-fno-builtin", "-Wl,--no-as-needed,--allow-shlib-undefined"});
    return sandbox.compile(path, source, flags);
}

std::string Programs::gl_program(const std::string& path, const Strings& calls,
                                 const Strings& strings) const {
    return program(path, source(calls, strings), {library("stand-in/libGL.so.1", calls)});
}

void Programs::desktop_entry(const std::string& program, const std::string& lines) const {
    sandbox.write(formatted("share/applications/{}.desktop", base_name(program)),
                  formatted("[Desktop Entry]\nType=Application\nName=Sample\nExec={}\n{}\n", program, lines));
}

void Programs::must_run(const Strings& argv) const {
    const Captured result = sandbox.run(argv);
    if (result.status != 0)
        throw std::runtime_error(shell_join(argv) + ": " + result.error);
}

Evidence Programs::evidence(const std::string& program, const std::string& root) const {
    Command command{{program}, sandbox.path(), sandbox.environment};
    command.environment.set("XDG_DATA_DIRS", sandbox.path("share"));
    View view = must(View::open(command, root));
    return must(inspect(view));
}

Decision Programs::decision(const std::string& program, bool on_battery) const {
    return weigh(evidence(program), on_battery);
}

Strings Programs::signals(const std::string& program, const std::string& root) const {
    Strings ids;
    for (const Sighting& finding : evidence(program, root).findings)
        ids.push_back(finding.signal);
    return ids;
}

std::string without_section_headers(std::string elf64) {
    Elf64_Ehdr header;
    std::memcpy(&header, elf64.data(), sizeof header);
    elf64.resize(header.e_shoff);
    header.e_shoff = header.e_shnum = header.e_shstrndx = 0;
    std::memcpy(elf64.data(), &header, sizeof header);
    return elf64;
}

} // namespace gpurun
