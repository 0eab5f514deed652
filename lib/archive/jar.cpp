#include "archive/jar.h"

#include "base/owners.h"

#include <minizip/unzip.h>

#include <algorithm>
#include <array>

namespace gpurun {
namespace {

struct ZipCursor {
    std::string_view bytes;
    uint64_t position = 0;
};

// minizip reads its directory a byte at a time, which is slow through stdio.
zlib_filefunc64_def reading_from(ZipCursor& source) {
    zlib_filefunc64_def functions{.opaque = &source};
    functions.zopen64_file = [](void* cursor, const void*, int) { return cursor; };
    functions.zclose_file = functions.zerror_file = [](void*, void*) { return 0; };
    functions.ztell64_file = [](void* cursor, void*) -> ZPOS64_T {
        return static_cast<ZipCursor*>(cursor)->position;
    };
    functions.zread_file = [](void* opaque, void*, void* buffer, uLong size) -> uLong {
        auto& [bytes, position] = *static_cast<ZipCursor*>(opaque);
        const size_t length =
            position < bytes.size() ? bytes.copy(static_cast<char*>(buffer), size, position) : 0;
        position += length;
        return length;
    };
    functions.zseek64_file = [](void* opaque, void*, ZPOS64_T offset, int origin) -> long {
        auto& [bytes, position] = *static_cast<ZipCursor*>(opaque);
        position = offset + (origin == ZLIB_FILEFUNC_SEEK_CUR   ? position
                             : origin == ZLIB_FILEFUNC_SEEK_END ? bytes.size()
                                                                : 0);
        return 0;
    };
    return functions;
}

std::string read_current_entry(unzFile zip) {
    constexpr unsigned longest = 32768;
    if (unzOpenCurrentFile(zip) != UNZ_OK)
        return "";
    std::string content(longest, '\0');
    content.resize(std::max(unzReadCurrentFile(zip, content.data(), longest), 0));
    unzCloseCurrentFile(zip);
    return content;
}

Strings manifest_class_path(std::string_view manifest) {
    constexpr std::string_view key = "class-path:";
    std::string value;
    bool inside = false;
    for (const std::string_view line : split(manifest, "\r\n")) {
        const bool continues = line.starts_with(' ');
        inside = continues ? inside : lowercase(line).starts_with(key);
        if (inside)
            value += line.substr(continues ? 1 : key.size());
    }
    Strings paths;
    for (const std::string_view path : split(value, " "))
        paths.emplace_back(path.starts_with("file:") ? path.substr(5) : path);
    return paths;
}

} // namespace

Result<Jar> parse_jar(std::string_view bytes, size_t most_entries) {
    ZipCursor cursor{bytes};
    zlib_filefunc64_def functions = reading_from(cursor);
    const Handle<void, unzClose> zip(unzOpen2_64("", &functions));
    if (!zip)
        return fail("it is no zip archive");
    Jar jar;
    std::string directory;
    bool has_manifest = false;
    for (int status = unzGoToFirstFile(zip.get()); status == UNZ_OK && jar.entries_read < most_entries;
         status = unzGoToNextFile(zip.get()), ++jar.entries_read) {
        std::array<char, 256> buffer{};
        unzGetCurrentFileInfo64(zip.get(), nullptr, buffer.data(), buffer.size() - 1, nullptr, 0, nullptr, 0);
        const std::string_view name = buffer.data();
        const std::string_view parent = name.substr(0, name.rfind('/') + 1);
        if (name == "META-INF/MANIFEST.MF" && !std::exchange(has_manifest, true)) {
            jar.class_path = manifest_class_path(read_current_entry(zip.get()));
        } else if (name.ends_with(".jar")) {
            jar.packages.emplace(name.substr(parent.size()));
        } else if (name.ends_with(".class") && parent != directory && !parent.empty()) {
            directory = parent;
            std::string package(parent.substr(0, parent.size() - 1));
            std::ranges::replace(package, '/', '.');
            jar.packages.insert(std::move(package));
        }
    }
    return jar;
}

} // namespace gpurun
