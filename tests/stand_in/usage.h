#pragma once

#include "tests/stand_in/machine.h"

namespace stand_in {

struct User {
    unsigned pid;
    uint64_t bytes;
};

// The living processes that have a context on a unit.
std::vector<User> users_of(const Unit& unit);
uint64_t used_bytes(const Unit& unit);

// This process's share of a unit, published as a locked file. As with the real driver's descriptors,
// the lock goes when the process dies, unless a forked child still has it.
class Usage {
public:
    explicit Usage(Unit unit);
    Usage(const Usage&) = delete;
    ~Usage();

    // False when the unit has not that much free.
    bool take(uint64_t bytes);
    void give_back(uint64_t bytes);

private:
    void publish(uint64_t bytes);

    Unit unit_;
    int file_;
    uint64_t bytes_ = 0;
};

} // namespace stand_in
