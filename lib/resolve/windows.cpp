#include "archive/mapped_file.h"
#include "base/files.h"
#include "pe/pe_image.h"
#include "resolve/trail.h"

#include <algorithm>
#include <functional>

namespace gpurun {
namespace {

// Windows ignores letter case. Empty if there is no such entry.
std::string entry_in_any_case(const std::string& directory, const Strings& names, std::string_view wanted) {
    const std::string lower = lowercase(wanted);
    const auto found = std::ranges::find_if(names, [&](const std::string& name) {
        return name.size() == lower.size() && lowercase(name) == lower;
    });
    return found == names.end() ? "" : formatted("{}/{}", directory == "/" ? "" : directory, *found);
}

std::string find_in_any_case(View& view, const std::string& path) {
    if (view.status(path))
        return path;
    std::string found = "/";
    for (const std::string_view name : split(path, "/"))
        if (found = entry_in_any_case(found, view.list(found), name); found.empty())
            break;
    return found;
}

std::string wine_prefix(const Invocation& call) {
    const std::string steam = call.value("STEAM_COMPAT_DATA_PATH");
    return call.variable("WINEPREFIX")
        .value_or(steam.empty() ? call.value("HOME") + "/.wine" : steam + "/pfx");
}

// The Unix path for a word such as C:\Games\game.exe.
std::string unix_path(const Invocation& call, std::string word) {
    std::ranges::replace(word, '\\', '/');
    if (word.size() > 2 && word[1] == ':') {
        const std::string drive = lowercase(word.substr(0, 2));
        const std::string rest = "/" + word.substr(2);
        word = drive == "z:"
                   ? rest
                   : wine_prefix(call) + (drive == "c:" ? "/drive_c" : "/dosdevices/" + drive) + rest;
    }
    return word;
}

std::string find_windows_program(const Invocation& call, const std::string& word) {
    for (const char* suffix : {"", ".exe"})
        if (std::string path = find_in_any_case(call.view(), call.locate(word + suffix));
            !path.empty() && call.view().is_file(path))
            return path;
    return word;
}

// Words by which Proton, start.exe, cmd.exe and explorer.exe lead up to a program.
bool precedes_windows_program(const std::string& word) {
    const bool is_switch =
        word.starts_with('/') && word.find('/', 1) == std::string::npos && !lowercase(word).ends_with(".exe");
    return is_switch || word.empty() || word.starts_with('-') ||
           is_listed(
               "run waitforexitandrun runinprefix exec start start.exe cmd cmd.exe explorer explorer.exe",
               lowercase(word));
}

Result<PeImage> read_pe(View& view, const std::string& path) {
    const auto file = MappedFile::map(view.open_file(path));
    return file ? parse_pe(file->bytes()) : fail(file.error());
}

// Copies of these beside a program are overrides or general toolkits, not its own code.
bool is_general_dll(std::string_view name) {
    return is_listed(
        "api-ms-* avcodec* avfilter* avutil* d3d* dxgi.dll ffmpeg.dll glew* glfw* libcef.dll libegl.dll "
        "libglesv2.dll "
        "msvc* opengl32* qt5* qt6* sdl* sfml* steam_api* ucrtbase.dll vcruntime* vulkan-1.dll wx*",
        name);
}

} // namespace

Trail follow_wine(Trail trail, const Invocation& call) {
    trail.ignores_arguments = false;
    Invocation inside = call;
    auto word = call.argv.begin() + 1;
    for (; word != call.argv.end() && precedes_windows_program(*word); ++word)
        if (lowercase(*word) == "/d" && word + 1 != call.argv.end() && is_known(word[1]))
            inside.enter(find_in_any_case(call.view(), call.locate(unix_path(call, *++word))));
    if (word == call.argv.end() || !is_known(*word))
        return trail;
    const Strings links = find_operand(trail, call, find_windows_program(inside, unix_path(call, *word)));
    if (!links.empty()) // Which of Wine's loaders will hold the program is Wine's business.
        trail.arrive_in("", links, call.from_argument(word - call.argv.begin()),
                        std::bind_front(examine_windows_program, links.back(), std::ref(call.view())));
    return trail;
}

void examine_windows_program(const std::string& path, View& view, Resolution& resolution) {
    constexpr size_t most_files = 32;
    const std::string directory = parent_path(path);
    const Strings neighbours = view.list(directory);
    Strings files{path};
    for (size_t i = 0; i < files.size() && i < most_files && !view.out_of_time(); ++i) {
        const std::string name(base_name(files[i]));
        const auto image = read_pe(view, files[i]);
        if (!image) {
            resolution.evidence.problems.push_back(
                formatted("cannot read {} as a Windows program: {}", files[i], image.error().message));
            continue;
        }
        if (i == 0 && !image->discrete_request.empty())
            resolution.evidence.findings.push_back({"windows-asks-for-discrete", image->discrete_request});
        for (const std::string& function : image->opengl_functions)
            resolution.facts.push_back({Source::calls, function});
        for (const std::string& library : image->libraries) {
            resolution.facts.push_back(
                {Source::windows_imports, library, formatted("{} in {}", library, name)});
            if (std::string own = entry_in_any_case(directory, neighbours, library);
                !own.empty() && !is_general_dll(library))
                add_once(files, std::move(own));
        }
    }
}

} // namespace gpurun
