#include "base/files.h"
#include "resolve/wrappers.h"

#include <elf.h>

#include <algorithm>
#include <functional>

namespace gpurun {
namespace {

bool is_elf_file(View& view, const std::string& path) {
    return read_start(view, path, SELFMAG).value_or("") == ELFMAG;
}

// Without knowing the language: the libraries that it loads by name, and the files of its own that it loads
// or starts.
void examine_script(const std::string& path, const Invocation& call, Resolution& resolution) {
    constexpr size_t longest_read = 65536;
    int probes_left = 16;
    const std::string text = read_start(call.view(), path, longest_read).value_or("");
    for (const std::string_view whole_line : split(text, "\n")) {
        const std::string_view line = trim(whole_line);
        if (line.starts_with('#') || line.starts_with("//") || line.starts_with("--"))
            continue;
        const auto words = split(line, " \t\"'();,{}[]=");
        const size_t name = line.starts_with("package require") ? 2 : 1;
        if (words.size() > name && is_listed("use require", words[name - 1]) &&
            is_listed("OpenGL* opengl Togl tcl3d*", words[name]))
            resolution.evidence.findings.push_back({"script-opengl", std::string(words[name])});
        for (const std::string_view word : words)
            if (is_listed("/usr/lib* /usr/games/* /opt/* /app/*", word) && probes_left-- > 0 &&
                is_elf_file(call.view(), call.locate(std::string(word))))
                examine_elf(call.view().real_path(call.locate(std::string(word))), call, resolution);
    }
}

} // namespace

Trail follow_other_interpreter(Trail trail, const Invocation& call) {
    trail.ignores_arguments = false;
    const size_t index = skip_options(call.argv, 1, "-I -r -l -name -display -geometry --require");
    const auto options = std::span(call.argv).first(std::min(index, call.argv.size()));
    const bool inline_code = std::ranges::any_of(
        options, [](const std::string& word) { return is_listed("-e -E -ne -pe -le --eval", word); });
    if (inline_code || index >= call.argv.size() || !is_known(call.argv[index]) ||
        !call.view().status(call.locate(call.argv[index])))
        return trail;
    if (const Strings links = find_operand(trail, call, call.argv[index]); !links.empty())
        trail.arrive_in(executable_of(call), links, call.from_argument(index),
                        std::bind_front(examine_script, links.back(), call));
    return trail;
}

} // namespace gpurun
