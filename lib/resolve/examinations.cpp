#include "base/files.h"
#include "resolve/trail.h"

#include <algorithm>

namespace gpurun {
namespace {

// Every pattern for arguments in the signals contains one of these. Other words cannot change a verdict, so
// the cache need not tell apart commands that differ only in them.
constexpr std::string_view gpu_words[] = {"cuda", "cuvid", "gpu",   "hip",    "hwaccel",
                                          "-ngl", "nvdec", "nvenc", "opencl", "optix"};

bool mentions_gpu(const std::string& argument) {
    return std::ranges::any_of(
        gpu_words, [lower = lowercase(argument)](std::string_view word) { return lower.contains(word); });
}

// A directory that the wrappers, and not the user, have brought in.
void add_named_directory(const Invocation& call, const std::string& word, Resolution& resolution) {
    constexpr size_t most_directories = 16;
    if (word.starts_with('/') && is_known(word) && resolution.directories.size() < most_directories &&
        !std::ranges::contains(call.view().argv(), word) && call.view().is_directory(call.locate(word)))
        add_once(resolution.directories, call.locate(word));
}

} // namespace

void examine_elf(const std::string& path, const Invocation& call, Resolution& resolution) {
    add_once(resolution.elf_files, path);
    for (std::string& directory : call.path_list("LD_LIBRARY_PATH"))
        add_once(resolution.library_path, std::move(directory));

    add_named_directory(call, call.entered_directory(), resolution);
    for (const auto& [name, value] : call.changes())
        if (value && !is_listed("HOME PATH PWD TMPDIR XDG_*", name))
            add_named_directory(call, *value, resolution);
    for (const std::string& argument : call.argv)
        if (resolution.evidence.identity.paths.size() > 1 && &argument != call.argv.data())
            add_named_directory(call, argument, resolution);
}

// The facts are PROGRAM:WORD and PROGRAM:WORD=NEXT, so that `--device cuda` and `--device=cuda` read alike.
void examine_arguments(const Invocation& call, Resolution& resolution) {
    call.view().inputs().telling_fragments.insert(std::begin(gpu_words), std::end(gpu_words));
    const Strings& argv = call.argv;
    const std::string_view program = base_name(argv[0]);
    for (size_t i = 1; i < argv.size(); ++i) {
        const bool telling = mentions_gpu(argv[i]);
        if (telling)
            resolution.facts.push_back(
                {Source::arguments, lowercase(formatted("{}:{}", program, argv[i])), argv[i]});
        if (i + 1 < argv.size() && argv[i].starts_with('-') && (telling || mentions_gpu(argv[i + 1])))
            resolution.facts.push_back({Source::arguments,
                                        lowercase(formatted("{}:{}={}", program, argv[i], argv[i + 1])),
                                        argv[i] + " " + argv[i + 1]});
    }
}

} // namespace gpurun
