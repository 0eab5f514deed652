#pragma once

#include "base/owners.h"
#include "base/result.h"
#include "model/gpu.h"
#include "scheduling/slot.h"

#include <map>

namespace gpurun {

struct Claim {
    JobId job = 0;
    unsigned instance = 0;
    uint64_t memory_bytes = 0; // In whole MiB; 0 claims all of it.

    bool operator==(const Claim&) const = default;
};

struct CardClaims {
    std::vector<Claim> claims;
    // By instance, the earliest ticket that waits under another daemon.
    std::map<unsigned, Ticket> awaited;
};

Ticket current_ticket();
uint64_t round_up_to_mib(uint64_t bytes);

// The machine-wide record of who has a card, kept as open-file locks on one of its sysfs attributes.
// Everyone can open that file and nobody can replace it, it is never read, so the card stays asleep,
// and a lock ends with the last process that has its descriptor. Locks on a read-only file cannot
// exclude each other: each only states a claim, in its offset and length, for the others to respect.
class CardLock {
public:
    static Result<CardLock> open(const Gpu& gpu);

    // Everything but this object's own announcements.
    CardClaims read() const;

    // The claim lasts while the descriptor is open anywhere. `known` is what the choice was based on:
    // if anyone else has claimed the slot since, this fails with EAGAIN.
    Result<UniqueFd> claim(const Claim& wanted, std::span<const Claim> known) const;

    // Tells other daemons what waits here, by instance. It lapses within seconds unless repeated.
    void announce(const std::map<unsigned, Ticket>& awaited) const;

private:
    CardLock(std::string path, UniqueFd fd) : path_(std::move(path)), fd_(std::move(fd)) {}
    static Result<CardLock> open_path(std::string path);

    std::string path_;
    UniqueFd fd_;
};

// Nothing for a card that has gone.
std::vector<Claim> claims_on(const Gpu& gpu);

// Ends a claim also for the other processes that have its descriptor.
void end_claim(int descriptor);

// Moves a claim's descriptor to where scripts do not put their own, and lets programs inherit it.
void bequeath_claim(UniqueFd& descriptor);

} // namespace gpurun
