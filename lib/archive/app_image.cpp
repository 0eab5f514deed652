#include "archive/app_image.h"

#include "archive/squashfuse.h"
#include "base/files.h"

#include <elf.h>
#include <sys/stat.h>

#include <array>
#include <bit>
#include <climits>
#include <deque>
#include <filesystem>

namespace gpurun {
namespace {

constexpr auto squashfuse = Squashfuse::library;

// The section header table is the last thing in the runtime.
template <typename Header>
uint64_t runtime_size(int fd) {
    Header header{};
    const bool whole = pread(fd, &header, sizeof header, 0) == sizeof header;
    return whole ? header.e_shoff + uint64_t{header.e_shentsize} * header.e_shnum : 0;
}

// squashfuse sizes its allocations by these fields without checking them.
bool has_sane_superblock(int fd, uint64_t offset) {
    squashfs_super_block block{};
    struct stat status{};
    return pread(fd, &block, sizeof block, off_t(offset)) == sizeof block && fstat(fd, &status) == 0 &&
           block.s_magic == SQUASHFS_MAGIC && std::has_single_bit(block.block_size) &&
           block.block_size >= 4096 && block.block_size <= SQUASHFS_FILE_MAX_SIZE &&
           block.bytes_used <= uint64_t(status.st_size) - offset && block.fragments <= block.bytes_used &&
           block.inodes <= block.bytes_used;
}

std::string read_link(sqfs* filesystem, sqfs_inode_id id) {
    sqfs_inode inode;
    std::array<char, PATH_MAX> target{};
    size_t size = target.size();
    const bool read = squashfuse().inode_get(filesystem, &inode, id) == SQFS_OK &&
                      squashfuse().readlink(filesystem, &inode, target.data(), &size) == SQFS_OK;
    return read ? target.data() : "";
}

} // namespace

bool AppImage::has_magic(std::string_view start) {
    return start.starts_with(ELFMAG) && start.size() > EI_NIDENT && start.substr(8).starts_with("AI\x02");
}

void AppImage::Close::operator()(sqfs* filesystem) const {
    squashfuse().destroy(filesystem);
    delete filesystem;
}

Result<AppImage> AppImage::open(UniqueFd fd) {
    if (!squashfuse().is_installed())
        return fail("{} is not installed", Squashfuse::soname);
    char word_size = 0;
    const bool narrow = pread(fd.get(), &word_size, 1, EI_CLASS) == 1 && word_size == ELFCLASS32;
    const uint64_t offset = narrow ? runtime_size<Elf32_Ehdr>(fd.get()) : runtime_size<Elf64_Ehdr>(fd.get());
    auto filesystem = std::make_unique<sqfs>();
    if (!has_sane_superblock(fd.get(), offset) ||
        squashfuse().init(filesystem.get(), fd.get(), offset) != SQFS_OK)
        return fail("it holds no readable SquashFS file system");
    AppImage image;
    image.fd_ = std::move(fd);
    image.filesystem_.reset(filesystem.release());
    image.list_files();
    return image;
}

void AppImage::list_files() {
    constexpr size_t longest_path = 512;
    size_t entries_left = 5000;
    sqfs* const filesystem = filesystem_.get();
    // squashfuse copies a name of whatever length the image states, and that is a 16-bit number.
    std::vector<char> name(UINT16_MAX + 2);
    std::deque<std::pair<std::string, sqfs_inode_id>> directories{{"", squashfuse().inode_root(filesystem)}};
    for (; !directories.empty(); directories.pop_front()) {
        const auto& [prefix, id] = directories.front();
        sqfs_inode inode;
        sqfs_dir directory;
        if (squashfuse().inode_get(filesystem, &inode, id) != SQFS_OK ||
            squashfuse().dir_open(filesystem, &inode, &directory, 0) != SQFS_OK)
            continue;
        sqfs_dir_entry entry;
        squashfuse().dentry_init(&entry, name.data());
        for (sqfs_err error = SQFS_OK; squashfuse().dir_next(filesystem, &directory, &entry, &error);) {
            std::string path = prefix + squashfuse().dentry_name(&entry);
            if (--entries_left == 0 || path.size() > longest_path)
                return;
            const sqfs_inode_id child = squashfuse().dentry_inode(&entry);
            if (S_ISDIR(squashfuse().dentry_mode(&entry)))
                directories.emplace_back(path + "/", child);
            else
                files_[path] = {
                    child, S_ISLNK(squashfuse().dentry_mode(&entry)) ? read_link(filesystem, child) : ""};
        }
    }
}

const AppImage::File* AppImage::regular_file(std::string path) const {
    constexpr int most_links = 8;
    for (int links = 0; links < most_links; ++links) {
        const auto found = files_.find(path);
        if (found == files_.end())
            break;
        if (found->second.link_target.empty())
            return &found->second;
        path = (std::filesystem::path(parent_path(path)) / found->second.link_target).lexically_normal();
    }
    return nullptr;
}

uint64_t AppImage::size(const std::string& path) const {
    const File* file = regular_file(path);
    sqfs_inode inode;
    const bool found = file && squashfuse().inode_get(filesystem_.get(), &inode, file->inode) == SQFS_OK;
    return found && S_ISREG(inode.base.mode) ? inode.xtra.reg.file_size : 0;
}

std::string AppImage::read(const std::string& path, uint64_t offset, size_t length) const {
    const uint64_t whole = size(path);
    sqfs_inode inode;
    if (offset >= whole ||
        squashfuse().inode_get(filesystem_.get(), &inode, regular_file(path)->inode) != SQFS_OK)
        return "";
    std::string content(std::min<uint64_t>(length, whole - offset), '\0');
    auto count = sqfs_off_t(content.size());
    const bool read = squashfuse().read_range(filesystem_.get(), &inode, sqfs_off_t(offset), &count,
                                              content.data()) == SQFS_OK;
    content.resize(read ? count : 0);
    return content;
}

} // namespace gpurun
