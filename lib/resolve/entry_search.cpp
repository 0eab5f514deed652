#include "base/files.h"
#include "desktop_entry/exec.h"
#include "resolve/entries.h"

#include <dirent.h>
#include <fcntl.h>

#include <algorithm>

namespace gpurun {
namespace {

struct EntryFile {
    std::string id;
    std::string path;
};

// Finds the few entries whose Exec key mentions a name, without parsing the hundreds that do not.
class EntrySieve {
public:
    EntrySieve(View& view, Strings names) : view_(view), names_(std::move(names)) {}

    void search(const std::string& directory, const std::string& id_prefix = "", int depth = 0) {
        constexpr int deepest = 4;
        constexpr std::string_view suffix = ".desktop";
        UniqueFd fd = view_.open_directory(directory);
        const Handle<DIR, closedir> listing(fd ? fdopendir(fd.release()) : nullptr);
        while (const dirent* file = listing && !view_.out_of_time() ? readdir(listing.get()) : nullptr) {
            const std::string_view name = file->d_name;
            if (name.ends_with(suffix)) {
                std::string id = id_prefix + std::string(name.substr(0, name.size() - suffix.size()));
                if (ids_.insert(id).second &&
                    mentions_a_name(text_of(dirfd(listing.get()), *file, directory)))
                    found_.push_back({std::move(id), formatted("{}/{}", directory, name)});
            } else if ((file->d_type == DT_DIR || file->d_type == DT_UNKNOWN) && !name.starts_with('.') &&
                       depth < deepest) {
                search(formatted("{}/{}", directory, name), formatted("{}{}-", id_prefix, name), depth + 1);
            }
        }
    }

    const std::vector<EntryFile>& found() const { return found_; }

private:
    std::string_view text_of(int directory_fd, const dirent& file, const std::string& directory) {
        // Packages replace their files, which changes the directory. People edit theirs in place.
        const bool packaged = directory.starts_with("/usr/share/");
        const bool plain = file.d_type == DT_REG;
        UniqueFd fd(plain ? openat(directory_fd, file.d_name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK)
                          : -1);
        if (!plain)
            fd = view_.open_file(directory + "/" + file.d_name).value_or(UniqueFd());
        else if (!packaged)
            view_.inputs().paths.insert(directory + "/" + file.d_name);
        return {buffer_.get(),
                static_cast<size_t>(std::max<ssize_t>(read(fd.get(), buffer_.get(), buffer_size), 0))};
    }

    bool mentions_a_name(std::string_view text) const {
        constexpr std::string_view key = "Exec";
        while (const void* found = memmem(text.data(), text.size(), key.data(), key.size())) {
            text.remove_prefix(static_cast<const char*>(found) - text.data());
            const std::string_view line = text.substr(0, text.find('\n'));
            if (std::ranges::any_of(names_, [&](const std::string& name) { return has_word(line, name); }))
                return true;
            text.remove_prefix(line.size());
        }
        return false;
    }

    static bool has_word(std::string_view line, std::string_view word) {
        for (size_t at = line.find(word, 1); at != std::string_view::npos; at = line.find(word, at + 1))
            if (std::string_view("= \t/\"'\\").contains(line.substr(at - 1, 1)) &&
                std::string_view(" \t\r\"';\\").contains(line.substr(at + word.size(), 1)))
                return true;
        return false;
    }

    static constexpr size_t buffer_size = size_t{128} << 10;
    View& view_;
    Strings names_;
    std::set<std::string> ids_;
    std::vector<EntryFile> found_;
    std::unique_ptr<char[]> buffer_ = std::make_unique_for_overwrite<char[]>(buffer_size);
};

struct EntryMatch {
    std::string id;
    DesktopEntry entry;
    // Of the entry's own arguments: whether the command has them all, and how many it has.
    std::pair<bool, size_t> agreement;
};

// The arguments that an entry gives the trail's program; nothing if it starts another.
std::optional<Strings> arguments_for(const Trail& trail, const Invocation& call, const DesktopEntry& entry) {
    const Identity& identity = trail.evidence.identity;
    Invocation started = call.with(without_field_codes(split_exec(entry.value("Exec")).value_or(Strings{})));
    if (started.argv.empty() || entry.flag("Hidden"))
        return std::nullopt;
    if (const std::string directory = entry.value("Path"); !directory.empty())
        started.enter(directory);
    const std::string first = started.find_program(started.argv[0]);
    // An entry may rely on a directory, such as /usr/games, that is not on this PATH.
    const auto is_first = [&](const std::string& path) {
        return first.empty() ? base_name(path) == started.argv[0] : path == first;
    };
    if (identity.flatpak_id.empty() && std::ranges::any_of(identity.paths, is_first))
        return started.from_argument(1).argv;

    const Trail other = follow({}, started);
    const Identity& theirs = other.evidence.identity;
    if (theirs.program != identity.program || theirs.flatpak_id != identity.flatpak_id)
        return std::nullopt;
    Strings arguments;
    std::copy_if(other.argv.begin() + 1, other.argv.end(), std::back_inserter(arguments),
                 [&](const std::string& word) {
                     return std::ranges::contains(started.argv, word) && !word.starts_with("@@");
                 });
    return arguments;
}

std::optional<EntryMatch> match_entry(const Trail& trail, const Invocation& call, const EntryFile& file,
                                      const Strings& names) {
    auto entry = read_entry(call.view(), file.path);
    const auto arguments = entry ? arguments_for(trail, call, *entry) : std::nullopt;
    if (!arguments)
        return std::nullopt;
    size_t shared = 0;
    bool only_switches = true;
    for (const std::string& argument : *arguments) {
        call.view().inputs().telling_fragments.insert(lowercase(argument));
        const bool given =
            std::ranges::contains(call.argv, argument) || std::ranges::contains(trail.argv, argument);
        shared += size_t(given);
        only_switches &=
            given || (argument.starts_with('-') && (!argument.contains('=') || argument.ends_with('=')));
    }
    // Entries like `steam steam://rungameid/1` and `xterm -e top` describe something else than their program.
    const std::string id = lowercase(file.id);
    const bool namesake = std::ranges::any_of(names, [&](const std::string& name) {
        return id == lowercase(name) || id.ends_with("." + lowercase(name));
    });
    if (!only_switches && !namesake)
        return std::nullopt;
    return EntryMatch{file.id, std::move(*entry), {shared == arguments->size() || namesake, shared}};
}

} // namespace

void find_entries(Trail& trail, const Invocation& call) {
    constexpr size_t most_candidates = 32;
    Identity& identity = trail.evidence.identity;
    Strings names;
    for (const std::string& path :
         identity.flatpak_id.empty() ? identity.paths : Strings{identity.flatpak_id})
        add_once(names, std::string(base_name(path)));
    // For a bare interpreter, that would be every entry that uses it.
    if (identity.interpreted && identity.program == identity.executable && identity.flatpak_id.empty())
        std::erase_if(names, [&](const std::string& name) {
            return name == base_name(identity.program) || is_listed("sh env", name);
        });
    EntrySieve sieve(call.view(), names);
    for (const std::string& directory : names.empty() ? Strings{} : entry_directories(call))
        sieve.search(directory);

    std::vector<EntryFile> files = sieve.found();
    std::ranges::sort(files, {}, [](const EntryFile& file) {
        return std::pair<size_t, std::string_view>(file.id.size(), file.id);
    });
    files.resize(std::min(files.size(), most_candidates));
    std::vector<EntryMatch> matches;
    for (const EntryFile& file : files)
        if (auto match = match_entry(trail, call, file, names))
            matches.push_back(std::move(*match));
    std::ranges::stable_sort(matches, std::greater(), [](const EntryMatch& match) {
        return std::pair(match.agreement, !match.entry.flag("NoDisplay"));
    });

    for (const EntryMatch& match : matches) {
        if (match.agreement != matches[0].agreement)
            break;
        add_once(identity.desktop_ids, match.id);
        trail.evidence.desktop_entry_prefers_discrete |= match.entry.prefers_discrete_gpu();
    }
    if (!matches.empty())
        trail.desktop_entry = std::move(matches[0].entry);
}

} // namespace gpurun
