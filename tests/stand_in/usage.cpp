#include "tests/stand_in/usage.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

namespace stand_in {
namespace {

constexpr int error_operating_system = 304;

// Holds the directory with a unit's files against every other process.
class Ledger {
public:
    explicit Ledger(const Unit& unit) : path_(state_path("users." + unit.uuid)) {
        if (mkdir(path_.c_str(), 0777) == 0)
            chmod(path_.c_str(), 0777);
        directory_ = open(path_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        flock(directory_, LOCK_EX);
    }
    Ledger(const Ledger&) = delete;
    ~Ledger() {
        flock(directory_, LOCK_UN);
        close(directory_);
    }

    int enter() const {
        const std::string name = std::to_string(getpid());
        unlinkat(directory_, name.c_str(), 0);
        const int file = openat(directory_, name.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0644);
        require(file >= 0 && fchmod(file, 0644) == 0 && flock(file, LOCK_EX) == 0, error_operating_system);
        return file;
    }

    std::vector<User> users() const {
        std::vector<User> living;
        std::error_code ignored;
        for (const auto& entry : std::filesystem::directory_iterator(path_, ignored)) {
            const int file = open(entry.path().c_str(), O_RDONLY | O_CLOEXEC);
            uint64_t bytes = 0;
            if (flock(file, LOCK_SH | LOCK_NB) == 0)
                unlink(entry.path().c_str());
            else if (pread(file, &bytes, sizeof bytes, 0) >= 0)
                living.push_back({static_cast<unsigned>(std::stoul(entry.path().filename())), bytes});
            close(file);
        }
        return living;
    }

    uint64_t used(const Unit& unit) const {
        uint64_t bytes = unit.reserved_bytes + unit.unlisted_bytes;
        for (const User& user : users())
            bytes += user.bytes;
        return std::min(bytes, unit.total_bytes);
    }

private:
    std::string path_;
    int directory_;
};

} // namespace

std::vector<User> users_of(const Unit& unit) {
    return Ledger(unit).users();
}

uint64_t used_bytes(const Unit& unit) {
    return Ledger(unit).used(unit);
}

Usage::Usage(Unit unit) : unit_(std::move(unit)), file_(Ledger(unit_).enter()) {}

Usage::~Usage() {
    close(file_);
}

bool Usage::take(uint64_t bytes) {
    const Ledger ledger(unit_);
    if (bytes > unit_.total_bytes - ledger.used(unit_))
        return false;
    publish(bytes_ + bytes);
    return true;
}

void Usage::give_back(uint64_t bytes) {
    const Ledger ledger(unit_);
    publish(bytes_ - bytes);
}

void Usage::publish(uint64_t bytes) {
    require(pwrite(file_, &bytes, sizeof bytes, 0) == sizeof bytes, error_operating_system);
    bytes_ = bytes;
}

} // namespace stand_in
