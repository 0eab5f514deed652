#include "doctor/fixes.h"

#include "base/files.h"

namespace gpurun {

void to_json(Json& json, const FixJournal::Entry& entry) {
    json = entry.change;
    json["before"] = entry.before;
    json["boot_id"] = entry.boot_id;
}

void from_json(const Json& json, FixJournal::Entry& entry) {
    entry = {
        .change = {json.at("action") == "create" ? Change::Kind::create_file : Change::Kind::set_attribute,
                   json.at("path"), json.at("content")},
        .before = json.at("before"),
        .boot_id = json.at("boot_id")};
}

namespace {

constexpr const char* journal_path = "/var/lib/gpurun/fixes.json";

struct StoredJournal {
    int format = 1;
    std::vector<FixJournal::Entry> changes;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(StoredJournal, format, changes)

std::string current_boot() {
    return read_attribute("/proc/sys/kernel/random/boot_id");
}

Result<> write_new_file(const std::string& path, std::string_view content) {
    if (auto made = make_directories(parent_path(path), 0755); !made)
        return made;
    return replace_file(path, content, 0644, Durability::synced);
}

} // namespace

Result<FixJournal> FixJournal::open(const SystemReader& system) {
    FixJournal journal(system);
    const auto text = read_file(system.locate(journal_path));
    if (!text && text.error().code == ENOENT)
        return journal;
    auto stored = text ? decode_text<StoredJournal>(*text) : fail(text.error());
    if (!stored)
        return fail("cannot use {}, the list of earlier fixes: {}", journal_path, stored.error().message);
    if (stored->format != StoredJournal{}.format)
        return fail("{} was written by a later gpurun; use that release", journal_path);
    journal.entries_ = std::move(stored->changes);
    return journal;
}

Result<> FixJournal::apply(std::span<const Change> changes) {
    const size_t earlier = entries_.size();
    for (const Change& change : changes) {
        auto applied = apply_one(change);
        if (applied)
            continue;
        while (entries_.size() > earlier)
            if (const auto undone = undo_last(); !undone)
                return fail("{}; then {}", applied.error().message, undone.error().message);
        return applied;
    }
    return {};
}

Result<> FixJournal::apply_one(const Change& change) {
    const std::string path = root_ + change.path;
    const bool creates = change.kind == Change::Kind::create_file;
    if (creates && (path_exists(path) || !link_target(path).empty())) {
        if (read_file(path).value_or("") == change.content)
            return {};
        return fail("{} exists with other content; move it away first", change.path);
    }
    entries_.push_back({change, creates ? "" : read_attribute(path), creates ? "" : current_boot()});
    if (auto saved = save(); !saved) {
        entries_.pop_back();
        return saved;
    }
    return creates ? write_new_file(path, change.content) : write_attribute(path, change.content);
}

Result<std::string> FixJournal::undo_last() {
    auto outcome = revert(entries_.back());
    if (!outcome)
        return outcome;
    entries_.pop_back();
    if (const auto saved = save(); !saved)
        return fail(saved.error());
    return outcome;
}

Result<std::string> FixJournal::revert(const Entry& entry) const {
    const Change& change = entry.change;
    const std::string path = root_ + change.path;
    if (!path_exists(path))
        return change.path + " is gone already";
    if (change.kind == Change::Kind::create_file) {
        if (read_file(path).value_or("") != change.content)
            return formatted("kept {}, which has been edited since", change.path);
        if (unlink(path.c_str()) != 0)
            return fail_errno(errno, "cannot remove {}", change.path);
        return "removed " + change.path;
    }
    if (entry.boot_id != current_boot() || read_attribute(path) != change.content)
        return formatted("left {}, which has been set again since", change.path);
    if (const auto written = write_attribute(path, entry.before); !written)
        return fail(written.error());
    return formatted("set {} back to \"{}\"", change.path, entry.before);
}

Result<> FixJournal::save() const {
    if (const std::string path = root_ + journal_path; entries_.empty() && unlink(path.c_str()) == 0) {
        rmdir(parent_path(path).c_str());
        return {};
    }
    return write_new_file(root_ + journal_path, dump_json(StoredJournal{.changes = entries_}) + "\n");
}

} // namespace gpurun
