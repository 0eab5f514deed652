#include "cache/fingerprint.h"

#include "base/files.h"
#include "cache/encoding.h"

#include <sys/stat.h>

#include <algorithm>

namespace gpurun {
namespace {

bool has_telling_word(std::span<const std::string> words, const Strings& fragments) {
    return !fragments.empty() && std::ranges::any_of(words, [&](const std::string& word) {
        const std::string lower = lowercase(word);
        return std::ranges::any_of(fragments, [&](const std::string& each) { return lower.contains(each); });
    });
}

// Calls `visit` with each path as a C string.
template <typename Visitor>
void for_each_path(std::string_view paths, Visitor visit) {
    for (size_t end = paths.find('\0'); end != std::string_view::npos; end = paths.find('\0')) {
        visit(paths.data());
        paths.remove_prefix(end + 1);
    }
}

// A dangling link is not absent: its target can appear without a change to the link's directory.
bool is_absent(const std::string& path) {
    struct stat status{};
    return lstat(path.c_str(), &status) != 0 && errno == ENOENT;
}

// Watching a directory stands in for watching its absent entries, at the price of a miss when another
// changes.
bool worth_watching_whole(const std::string& directory, size_t absent_entries) {
    constexpr time_t quiet_time = 600;
    struct stat status{};
    return absent_entries >= 3 && stat(directory.c_str(), &status) == 0 &&
           status.st_mtime + quiet_time < time(nullptr);
}

std::chrono::nanoseconds since_epoch(timespec time) {
    return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

} // namespace

size_t words_that_matter(const Command& command, const Inputs& inputs) {
    const size_t leading = std::clamp<size_t>(inputs.leading_words, 1, command.argv.size());
    const Strings fragments(inputs.telling_fragments.begin(), inputs.telling_fragments.end());
    return has_telling_word(std::span(command.argv).subspan(leading), fragments) ? command.argv.size()
                                                                                 : leading;
}

CommandAspects aspects_of(const Command& command, const Inputs& inputs) {
    CommandAspects aspects{.working_directory = inputs.working_directory};
    for (const auto& variable : inputs.variables)
        aspects.variables.push_back(variable.first);
    aspects.all_words = inputs.leading_words > command.argv.size() ||
                        words_that_matter(command, inputs) > std::max<size_t>(inputs.leading_words, 1);
    if (!aspects.all_words)
        aspects.telling_fragments.assign(inputs.telling_fragments.begin(), inputs.telling_fragments.end());
    return aspects;
}

uint64_t command_fingerprint(const Command& command, size_t leading_words, const CommandAspects& aspects) {
    Encoder seen;
    const auto later_words = std::span(command.argv).subspan(leading_words);
    if (aspects.all_words || has_telling_word(later_words, aspects.telling_fragments))
        seen.texts(command.argv);
    seen.text(aspects.working_directory ? command.directory : "");
    for (const std::string& name : aspects.variables) {
        const auto value = command.environment.get(name);
        seen.text(name);
        seen.text(value ? "=" + *value : "");
    }
    return seen.hash();
}

std::string paths_to_watch(const std::set<std::string>& paths) {
    std::set<std::string> watched;
    std::map<std::string, std::set<std::string>> absent_by_directory;
    for (std::string path : paths) {
        if (!is_absent(path)) {
            watched.insert(std::move(path));
            continue;
        }
        while (is_absent(parent_path(path)))
            path = parent_path(path);
        absent_by_directory[parent_path(path)].insert(path);
    }
    for (auto& [directory, absent] : absent_by_directory) {
        if (watched.contains(directory) || worth_watching_whole(directory, absent.size()))
            watched.insert(directory);
        else
            watched.merge(absent);
    }
    std::string joined;
    for (const std::string& path : watched)
        joined.append(path, 0, path.find('\0')).push_back('\0');
    return joined;
}

uint64_t files_fingerprint(std::string_view watched_paths) {
    Encoder seen;
    for_each_path(watched_paths, [&](const char* path) {
        struct stat file{};
        seen.number(stat(path, &file) == 0 ? 0 : errno);
        seen.number(file.st_dev);
        seen.number(file.st_ino);
        seen.number(file.st_size);
        for (const timespec time : {file.st_mtim, file.st_ctim}) {
            seen.number(time.tv_sec);
            seen.number(time.tv_nsec);
        }
    });
    return seen.hash();
}

timespec file_clock_now() {
    timespec now{};
    clock_gettime(CLOCK_REALTIME_COARSE, &now);
    return now;
}

bool changed_since(std::string_view watched_paths, timespec moment) {
    using namespace std::chrono_literals;
    const auto future = since_epoch(file_clock_now()) + 1min; // Such times come from a wrong clock.
    bool changed = false;
    for_each_path(watched_paths, [&](const char* path) {
        struct stat file{};
        // A file's removal shows in its directory.
        if (stat(path, &file) != 0 && stat(parent_path(path).c_str(), &file) != 0)
            return;
        const auto granularity = file.st_ctim.tv_nsec == 0 ? 2s : 0s; // FAT, ext3
        const auto time = since_epoch(file.st_ctim);
        changed |= time + granularity >= since_epoch(moment) && time < future;
    });
    return changed;
}

} // namespace gpurun
