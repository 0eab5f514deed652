#include "archive/app_image.h"
#include "base/files.h"
#include "desktop_entry/exec.h"
#include "resolve/trail.h"

#include <elf.h>
#include <sys/mman.h>

namespace gpurun {
namespace {

// AppRun itself, what the entry starts, or else the largest program: one of the first two may be a script.
std::string find_packed_program(const AppImage& image, const std::string& command) {
    std::string best;
    std::pair<int, uint64_t> best_rank;
    for (const auto& [path, file] : image.files()) {
        const std::string_view name = base_name(path);
        const bool named = !command.empty() && name.starts_with(command) && name != "AppRun";
        if (contains(name, ".so") || (!named && contains(path, "/") && base_name(parent_path(path)) != "bin"))
            continue;
        const std::pair rank(int(named) + int(named && name == command), image.size(path));
        if (rank > best_rank && image.read(path, 0, SELFMAG) == ELFMAG) {
            best = path;
            best_rank = rank;
        }
    }
    return best;
}

Result<UniqueFd> unpack(const AppImage& image, const std::string& path, const View& view) {
    constexpr size_t largest_file = size_t{32} << 20;
    constexpr size_t piece_size = size_t{1} << 20;
    const uint64_t size = image.size(path);
    if (size > largest_file)
        return fail("it is larger than {} MiB", largest_file >> 20);
    UniqueFd copy(memfd_create("gpurun-unpacked", MFD_CLOEXEC));
    for (uint64_t offset = 0; offset < size; offset += piece_size)
        if (const std::string piece = image.read(path, offset, piece_size);
            piece.empty() || view.out_of_time() || !write_all(copy.get(), piece))
            return fail("its data is damaged");
    return copy;
}

void examine_app_image(const std::shared_ptr<AppImage>& image, const std::string& command, const View& view,
                       Resolution& resolution) {
    for (const auto& [path, file] : image->files())
        resolution.packed_paths.push_back(path);
    const std::string program = find_packed_program(*image, command);
    if (program.empty())
        return;
    if (auto content = unpack(*image, program, view))
        resolution.packed_elf_files.push_back({program, std::move(*content)});
    else
        resolution.evidence.problems.push_back(
            fmt::format("cannot unpack {} from the AppImage: {}", program, content.error().message));
}

} // namespace

Trail follow_app_image(Trail trail, const Invocation& call, const Strings& links) {
    // The program will run from a mount point of a random name, so the executable is not known.
    trail.arrive(links, call);
    trail.evidence.identity.executable.clear();
    auto fd = call.view().open_file(links.back());
    Result<AppImage> opened = fd ? AppImage::open(std::move(*fd)) : fail(fd.error());
    if (!opened) {
        trail.note(fmt::format("cannot look into {}: {}", links.back(), opened.error().message));
        return trail;
    }
    const auto image = std::make_shared<AppImage>(std::move(*opened));
    std::string command;
    for (const auto& [path, file] : image->files()) {
        if (contains(path, "/") || !path.ends_with(".desktop"))
            continue;
        const DesktopEntry entry(image->read(path, 0, DesktopEntry::size_limit));
        command = base_name(split_exec(entry.value("Exec")).value_or(Strings{""})[0]);
        add_once(trail.evidence.identity.desktop_ids, path.substr(0, path.rfind('.')));
        if (!trail.desktop_entry)
            trail.desktop_entry = entry;
        break;
    }
    trail.examinations.emplace_back(
        std::bind_front(examine_app_image, image, command, std::cref(call.view())));
    return trail;
}

} // namespace gpurun
