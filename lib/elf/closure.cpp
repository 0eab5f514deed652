#include "elf/closure.h"

namespace gpurun {
namespace {

constexpr size_t object_limit = 1024;
constexpr size_t pending_limit = 4096;

} // namespace

Closure::Closure(View& view, Strings library_path, Visitor visitor)
    : view_(view), library_path_(std::move(library_path)), visitor_(std::move(visitor)) {}

void Closure::load_program(const std::string& path) {
    const auto file = open_elf(view_, path);
    if (!file) {
        problems_.push_back(file.error().message);
        return;
    }
    // ld.so does not trust the environment of a program that changes its user or group.
    const auto status = view_.status(path);
    const bool secure = status && (status->st_mode & (S_ISUID | S_ISGID)) != 0;
    search_.emplace(view_, *file, secure ? Strings() : library_path_);
    add({.path = path}, *file, {path});
    load_pending();
}

void Closure::load_more(const Requests& requests) {
    if (!program())
        return;
    for (const Request& request : requests)
        pending_.emplace_back(request, program());
    load_pending();
}

void Closure::add(LoadedObject object, const ElfFile& file, const Request& cause) {
    names_.insert({cause.name, file.linkage().soname});
    if (!files_.insert(file.identity()).second)
        return;
    object.linkage = file.linkage();
    const LoadedObject& added = objects_.emplace_back(std::move(object));
    for (Request& request : visitor_(added, file, cause))
        if (pending_.size() < pending_limit && !names_.contains(request.name))
            pending_.emplace_back(std::move(request), &added);
    objects_.back().linkage.needed = {}; // Only the search paths are wanted from here on.
}

void Closure::load_pending() {
    while (!pending_.empty() && objects_.size() < object_limit && !view_.out_of_time()) {
        const auto [request, requester] = std::move(pending_.front());
        pending_.pop_front();
        if (names_.contains(request.name))
            continue;
        const auto found = search().find(request.name, *requester);
        if (found)
            add({.path = found->path, .requester = requester, .from_system = found->from_system}, found->file,
                request);
        else if (!request.optional && names_.insert(request.name).second)
            problems_.push_back(found.error().message);
    }
    if (!pending_.empty())
        problems_.push_back(
            formatted("{} has more libraries than there is time to inspect", program()->path));
    pending_.clear();
}

} // namespace gpurun
