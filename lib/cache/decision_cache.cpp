#include "cache/decision_cache.h"

#include "base/files.h"
#include "base/paths.h"
#include "cache/encoding.h"
#include "cache/fingerprint.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>

namespace gpurun {
namespace {

constexpr size_t most_named_words = 12; // Each costs a lookup one open().
constexpr size_t most_records = 6;
constexpr size_t largest_cache_file = size_t{256} << 10;

// What a record says before its decisions.
struct Validity {
    CommandAspects aspects;
    uint64_t command = 0;
    uint64_t until = 0;
    std::string_view paths;
    uint64_t files = 0;

    void encode(Encoder& encoder) const {
        encoder.texts(aspects.variables);
        encoder.texts(aspects.telling_fragments);
        encoder.number(aspects.working_directory ? 1 : 0);
        encoder.number(aspects.all_words ? 1 : 0);
        encoder.number(command);
        encoder.number(until);
        encoder.text(paths);
        encoder.number(files);
    }

    static Validity decode(Decoder& decoder) {
        return {{decoder.texts(), decoder.texts(), decoder.number() != 0, decoder.number() != 0},
                decoder.number(),
                decoder.number(),
                decoder.text(),
                decoder.number()};
    }
};

// Under sudo, HOME can still be the user's: root neither believes that cache nor puts its own files there.
std::string read_own_file(const std::string& path) {
    const UniqueFd fd(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW | O_NOCTTY));
    struct stat file{};
    if (!fd || fstat(fd.get(), &file) != 0 || !S_ISREG(file.st_mode) || file.st_uid != geteuid() ||
        static_cast<size_t>(file.st_size) > largest_cache_file)
        return {};
    std::string content(file.st_size, '\0');
    content.resize(std::max<ssize_t>(read(fd.get(), content.data(), content.size()), 0));
    return content;
}

bool make_own_directory(const std::string& directory) {
    struct stat nearest{};
    for (std::string path = directory; stat(path.c_str(), &nearest) != 0 && path != "/";)
        path = parent_path(path);
    return (nearest.st_uid == geteuid() || nearest.st_uid == 0) && make_directories(directory, 0700);
}

// Past the limit, the older half goes.
void prune(const std::string& directory) {
    const Strings names = list_directory(directory);
    if (names.size() <= DecisionCache::most_files)
        return;
    std::vector<std::tuple<time_t, long, std::string>> files;
    for (const std::string& name : names) {
        struct stat file{};
        if (std::string path = directory + "/" + name; lstat(path.c_str(), &file) == 0)
            files.emplace_back(file.st_mtim.tv_sec, file.st_mtim.tv_nsec, std::move(path));
    }
    std::ranges::sort(files, std::greater());
    for (size_t i = DecisionCache::most_files / 2; i < files.size(); ++i)
        unlink(std::get<std::string>(files[i]).c_str());
}

} // namespace

DecisionCache::DecisionCache(const Environment& environment, std::string decider)
    : decider_(std::move(decider)) {
    if (const std::string home = cache_home(environment); !home.empty())
        directory_ = home + "/gpurun/decisions";
}

std::string DecisionCache::file_for(const Command& command, size_t leading_words) const {
    Encoder name;
    name.text(decider_);
    for (const std::string& word : std::span(command.argv).first(leading_words))
        name.text(word);
    return formatted("{}/{:016x}", directory_, name.hash());
}

std::optional<Decisions> DecisionCache::find(const Command& command) const {
    const size_t count = directory_.empty() ? 0 : command.argv.size();
    for (size_t words = 1; words <= count;
         words = words == most_named_words ? std::max(count, words + 1) : words + 1) {
        const std::string content = read_own_file(file_for(command, words));
        for (Decoder records(content); const auto record = records.record();) {
            Decoder fields(*record);
            const Validity valid = Validity::decode(fields);
            if (valid.command == command_fingerprint(command, words, valid.aspects) &&
                static_cast<uint64_t>(time(nullptr)) < valid.until &&
                valid.files == files_fingerprint(valid.paths))
                return fields.decisions();
        }
    }
    return std::nullopt;
}

void DecisionCache::store(const Command& command, Inputs inputs, const Decisions& decisions,
                          timespec began) const {
    if (directory_.empty())
        return;
    if (inputs.leading_words > most_named_words)
        inputs.leading_words = SIZE_MAX;
    inputs.paths.insert(decider_);
    const size_t words = words_that_matter(command, inputs);
    const std::string paths = paths_to_watch(inputs.paths);
    Validity valid{.aspects = aspects_of(command, inputs),
                   .until = inputs.valid_until ? static_cast<uint64_t>(*inputs.valid_until) : UINT64_MAX,
                   .paths = paths,
                   .files = files_fingerprint(paths)};
    valid.command = command_fingerprint(command, words, valid.aspects);
    Encoder fresh;
    valid.encode(fresh);
    fresh.decisions(decisions);
    std::string content = fresh.record();
    if (changed_since(paths, began) || content.size() > largest_cache_file || !make_own_directory(directory_))
        return;

    const std::string file = file_for(command, words);
    const std::string old = read_own_file(file);
    Decoder records(old);
    for (size_t kept = 1; kept < most_records;) {
        const std::string_view rest = records.rest();
        const auto record = records.record();
        const std::string_view whole = rest.substr(0, rest.size() - records.rest().size());
        if (!record || content.size() + whole.size() > largest_cache_file)
            break;
        Decoder fields(*record);
        if (const Validity earlier = Validity::decode(fields);
            earlier.command != command_fingerprint(command, words, earlier.aspects)) {
            content += whole;
            ++kept;
        }
    }
    std::ignore = replace_file(file, content, 0600);
    prune(directory_);
}

void DecisionCache::clear() const {
    for (const std::string& name : list_directory(directory_))
        unlink((directory_ + "/" + name).c_str());
}

} // namespace gpurun
