#include "archive/app_image.h"
#include "base/files.h"
#include "base/json.h"
#include "base/process.h"
#include "desktop_entry/exec.h"
#include "resolve/trail.h"

#include <elf.h>
#include <sys/mman.h>

#include <csignal>

namespace gpurun {
namespace {

// AppRun itself, what the entry starts, or else the largest program: one of the first two may be a script.
std::string find_packed_program(const AppImage& image, const std::string& command) {
    std::string best;
    std::pair<int, uint64_t> best_rank;
    for (const auto& [path, file] : image.files()) {
        const std::string_view name = base_name(path);
        const bool named = !command.empty() && name.starts_with(command) && name != "AppRun";
        if (name.contains(".so") || (!named && path.contains('/') && base_name(parent_path(path)) != "bin"))
            continue;
        const std::pair rank(int(named) + int(named && name == command), image.size(path));
        if (rank > best_rank && image.read(path, 0, SELFMAG) == ELFMAG) {
            best = path;
            best_rank = rank;
        }
    }
    return best;
}

// Of a large program only the two ends are copied, which hold its symbols and its section headers.
void unpack(const AppImage& image, const std::string& path, int copy) {
    constexpr uint64_t piece_size = 1 << 20;
    constexpr uint64_t end_size = 16 * piece_size;
    const uint64_t size = image.size(path);
    for (uint64_t offset = 0; offset < size; offset += piece_size) {
        if (offset == end_size && size > 2 * end_size)
            offset = size - end_size;
        const std::string piece = image.read(path, offset, piece_size);
        if (piece.empty() || pwrite(copy, piece.data(), piece.size(), off_t(offset)) < 0)
            return;
    }
}

struct ImageIndex {
    Strings paths;
    std::string entry_name;
    std::string entry_text;
    std::string program;
    std::string error;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ImageIndex, paths, entry_name, entry_text, program, error)

ImageIndex index_image(UniqueFd file, int program_copy) {
    const auto image = AppImage::open(std::move(file));
    if (!image)
        return {.error = image.error().message};
    ImageIndex index;
    for (const auto& [path, unused] : image->files()) {
        index.paths.push_back(path);
        if (index.entry_name.empty() && !path.contains('/') && path.ends_with(".desktop"))
            index.entry_name = path;
    }
    index.entry_text = image->read(index.entry_name, 0, DesktopEntry::size_limit);
    const Strings command = split_exec(DesktopEntry(index.entry_text).value("Exec")).value_or(Strings{""});
    index.program = find_packed_program(*image, std::string(base_name(command[0])));
    if (program_copy >= 0)
        unpack(*image, index.program, program_copy);
    return index;
}

// In a process of its own, because squashfuse believes an image's offsets and crashes on damaged ones.
Result<ImageIndex> read_image(View& view, const std::string& path, int program_copy = -1) {
    constexpr size_t largest_index = size_t{16} << 20;
    auto file = view.open_file(path);
    auto pipe = make_pipe();
    if (!file || !pipe)
        return fail(file ? pipe.error() : file.error());
    const pid_t reader = fork();
    if (reader < 0)
        return fail_errno(errno, "cannot fork");
    if (reader == 0) {
        for (const int fault : {SIGSEGV, SIGBUS, SIGABRT, SIGFPE, SIGALRM})
            std::signal(fault, [](int) { _exit(1); });
        alarm(1);
        _exit(!write_all(pipe->write_end.get(), dump_json(index_image(std::move(*file), program_copy))));
    }
    pipe->write_end.reset();
    auto index = decode_text<ImageIndex>(read_all(pipe->read_end.get(), largest_index).value_or(""));
    wait_for_exit(reader);
    if (!index || !index->error.empty())
        return fail("{}", index ? index->error : "it is damaged, or too slow to unpack");
    return index;
}

void examine_app_image(const std::string& path, const ImageIndex& index, View& view, Resolution& resolution) {
    resolution.packed_paths = index.paths;
    if (index.program.empty())
        return;
    UniqueFd copy(memfd_create("gpurun-unpacked", MFD_CLOEXEC));
    if (const auto read = read_image(view, path, copy.get()))
        resolution.packed_elf_files.push_back({index.program, std::move(copy)});
    else
        resolution.evidence.problems.push_back(
            formatted("cannot unpack {} from {}: {}", index.program, path, read.error().message));
}

} // namespace

Trail follow_app_image(Trail trail, const Invocation& call, const Strings& links) {
    // The program will run from a mount point of a random name, so the executable is not known.
    trail.arrive(links, call);
    trail.evidence.identity.executable.clear();
    auto index = read_image(call.view(), links.back());
    if (!index) {
        trail.note(formatted("cannot look into {}: {}", links.back(), index.error().message));
        return trail;
    }
    if (const std::string& name = index->entry_name; !name.empty()) {
        add_once(trail.evidence.identity.desktop_ids, name.substr(0, name.rfind('.')));
        if (!trail.desktop_entry)
            trail.desktop_entry = DesktopEntry(index->entry_text);
    }
    trail.examinations.emplace_back(
        std::bind_front(examine_app_image, links.back(), std::move(*index), std::ref(call.view())));
    return trail;
}

} // namespace gpurun
