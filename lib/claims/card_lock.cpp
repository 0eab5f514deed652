#include "claims/card_lock.h"

#include "base/process.h"

#include <fcntl.h>

#include <algorithm>

namespace gpurun {
namespace {

// Daemons of different releases share these locks, so the layout can only be added to.
//
//                 bit 61   bits 56-60   the bits below        length
//   claim         0        instance     job << 32             MiB, or whole_card
//   announcement  1        instance     ticket << 16          1 + the second it was made, modulo 2^15
constexpr int64_t announcement_bit = int64_t{1} << 61;
constexpr int instance_shift = 56;
constexpr int64_t instance_mask = 31;
constexpr int64_t below_instance = (int64_t{1} << instance_shift) - 1;
constexpr int job_shift = 32;
constexpr int ticket_shift = 16;
constexpr int64_t whole_card = int64_t{1} << 31;
constexpr int64_t second_mask = (1 << 15) - 1;
constexpr int64_t announcement_seconds = 3;
constexpr int mib_shift = 20;

struct LockRange {
    int64_t start;
    int64_t end;
};

int set_lock(int fd, short type, int64_t start, int64_t length) {
    struct flock lock{};
    lock.l_type = type;
    lock.l_start = start;
    lock.l_len = length;
    return fcntl(fd, F_OFD_SETLK, &lock);
}

// The kernel names one lock in a range at a time, so the search goes on to either side of each.
std::vector<LockRange> locks_of_others(int fd) {
    std::vector<LockRange> found;
    std::vector<LockRange> unsearched{{0, 2 * announcement_bit}};
    while (!unsearched.empty()) {
        const LockRange range = unsearched.back();
        unsearched.pop_back();
        struct flock lock{};
        lock.l_type = F_WRLCK;
        lock.l_start = range.start;
        lock.l_len = range.end - range.start;
        if (lock.l_len <= 0 || fcntl(fd, F_OFD_GETLK, &lock) != 0 || lock.l_type == F_UNLCK)
            continue;
        found.push_back({lock.l_start, lock.l_len == 0 ? range.end : lock.l_start + lock.l_len});
        unsearched.push_back({range.start, found.back().start});
        unsearched.push_back({found.back().end, range.end});
    }
    std::ranges::sort(found, {}, &LockRange::start);
    return found;
}

int64_t current_second() {
    return current_ticket() / 1000 & second_mask;
}

} // namespace

Ticket current_ticket() {
    return std::chrono::duration_cast<std::chrono::milliseconds>(Clock::now().time_since_epoch()).count();
}

uint64_t round_up_to_mib(uint64_t bytes) {
    constexpr uint64_t largest = uint64_t{whole_card} << mib_shift;
    return (std::min(bytes, largest) + (1 << mib_shift) - 1) >> mib_shift << mib_shift;
}

Result<CardLock> CardLock::open(const Gpu& gpu) {
    return open_path(gpu.sysfs_path + "/vendor");
}

Result<CardLock> CardLock::open_path(std::string path) {
    UniqueFd fd(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
    if (!fd)
        return fail_errno(errno, "cannot open {}", path);
    return CardLock(std::move(path), std::move(fd));
}

CardClaims CardLock::read() const {
    CardClaims state;
    for (const LockRange& lock : locks_of_others(fd_.get())) {
        const auto instance = static_cast<unsigned>(lock.start >> instance_shift & instance_mask);
        const int64_t value = lock.start & below_instance;
        const int64_t length = lock.end - lock.start;
        if (lock.start < announcement_bit)
            state.claims.push_back({static_cast<JobId>(value >> job_shift), instance,
                                    length >= whole_card ? 0 : static_cast<uint64_t>(length) << mib_shift});
        else if (((current_second() - (length - 1)) & second_mask) <= announcement_seconds)
            state.awaited.emplace(instance, value >> ticket_shift);
    }
    return state;
}

// Of two rivals, each states its claim before it looks for the other's, so at least one backs off.
Result<UniqueFd> CardLock::claim(const Claim& wanted, std::span<const Claim> known) const {
    auto own = open_path(path_);
    if (!own)
        return fail(own.error());
    const int64_t start = int64_t{wanted.instance} << instance_shift | int64_t{wanted.job} << job_shift;
    const auto mib = static_cast<int64_t>(round_up_to_mib(wanted.memory_bytes) >> mib_shift);
    if (set_lock(own->fd_.get(), F_RDLCK, start, mib == 0 ? whole_card : mib) != 0)
        return fail_errno(errno, "cannot lock {}", path_);
    for (const Claim& other : own->read().claims)
        if (other.instance == wanted.instance && !std::ranges::contains(known, other))
            return fail_errno(EAGAIN, "job {} was first to lock {}", other.job, path_);
    return std::move(own->fd_);
}

void CardLock::announce(const std::map<unsigned, Ticket>& awaited) const {
    set_lock(fd_.get(), F_UNLCK, 0, 0);
    for (const auto& [instance, ticket] : awaited)
        set_lock(fd_.get(), F_RDLCK,
                 announcement_bit | int64_t{instance} << instance_shift | ticket << ticket_shift,
                 1 + current_second());
}

std::vector<Claim> claims_on(const Gpu& gpu) {
    const auto lock = CardLock::open(gpu);
    return lock ? lock->read().claims : std::vector<Claim>{};
}

void end_claim(int descriptor) {
    set_lock(descriptor, F_UNLCK, 0, 0);
}

void bequeath_claim(UniqueFd& descriptor) {
    constexpr int lowest_number = 100;
    if (const int moved = fcntl(descriptor.get(), F_DUPFD, lowest_number); moved >= 0)
        descriptor.reset(moved);
}

} // namespace gpurun
