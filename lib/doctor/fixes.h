#pragma once

#include "diagnosis/finding.h"
#include "diagnosis/system_reader.h"

namespace gpurun {

// Makes the changes of `doctor --fix`, and keeps what it takes to undo them in /var/lib/gpurun.
// Each change is written down before it is made, so that a crash leaves none that is not known.
class FixJournal {
public:
    struct Entry {
        Change change;
        std::string before;  // An attribute's earlier value,
        std::string boot_id; // which means nothing after a reboot.
    };

    static Result<FixJournal> open(const SystemReader& system);

    // The oldest first.
    const std::vector<Entry>& entries() const { return entries_; }

    // Never replaces a file. If one change fails, those that this call made are taken back.
    Result<> apply(std::span<const Change> changes);
    // Takes back the newest change, unless someone has since changed the same thing. Says what it did.
    Result<std::string> undo_last();

private:
    explicit FixJournal(const SystemReader& system) : root_(system.locate("")) {}
    Result<> apply_one(const Change& change);
    Result<std::string> revert(const Entry& entry) const;
    Result<> save() const;

    std::string root_;
    std::vector<Entry> entries_;
};

} // namespace gpurun
