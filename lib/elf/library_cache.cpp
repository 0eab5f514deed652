#include "elf/library_cache.h"

#include "elf/c_string.h"

#include <climits>
#include <cstdint>
#include <cstring>

namespace gpurun {
namespace {

constexpr std::string_view cache_magic = "glibc-ld.so.cache1.1";
constexpr size_t cache_header_size = 48;
constexpr size_t cache_match_limit = 32;

struct CacheEntry {
    int32_t flags;
    uint32_t name; // Offsets from the header.
    uint32_t path;
    uint32_t unused;
    uint64_t hardware;
};

template <typename T>
T stored_at(std::string_view bytes, size_t offset) {
    T value;
    std::memcpy(&value, bytes.data() + offset, sizeof value);
    return value;
}

} // namespace

Strings cached_library_paths(std::string_view cache, std::string_view soname) {
    // Before glibc 2.32, a table in an older format comes first.
    const size_t start = cache.find(cache_magic);
    if (start == std::string_view::npos || cache.size() - start < cache_header_size)
        return {};
    cache.remove_prefix(start);
    const size_t count = stored_at<uint32_t>(cache, cache_magic.size());
    if (count > (cache.size() - cache_header_size) / sizeof(CacheEntry))
        return {};

    const std::string wanted = std::string(soname) + '\0';
    Strings paths;
    for (size_t i = 0; i < count && paths.size() < cache_match_limit; ++i) {
        const auto entry = stored_at<CacheEntry>(cache, cache_header_size + i * sizeof(CacheEntry));
        if (entry.name < cache.size() && entry.path < cache.size() &&
            cache.substr(entry.name).starts_with(wanted))
            paths.emplace_back(c_string_at(cache.substr(entry.path, PATH_MAX), 0));
    }
    return paths;
}

} // namespace gpurun
