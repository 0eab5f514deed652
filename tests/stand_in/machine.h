#pragma once

// The machine that the stand-in libcuda and NVML share, kept in $GPURUN_STAND_IN_DIR. See README.md.

#include <cstdint>
#include <string>
#include <vector>

namespace stand_in {

// A card, or a MIG instance.
struct Unit {
    std::string uuid;
    std::string name;
    uint64_t total_bytes = 0;
    uint64_t reserved_bytes = 0;
    uint64_t unlisted_bytes = 0;
};

struct Card : Unit {
    std::string address;
    unsigned minor = 0;
    int speed = 0;
    int compute_mode = 0;
    int peer_status = 0;
    bool display = false;
    bool nvswitch = false;
    std::string fault;
    std::vector<std::string> nvlink;
    std::vector<Unit> mig;

    bool lost() const { return fault == "lost"; }
};

struct PciAddress {
    unsigned domain = 0;
    unsigned bus = 0;
    unsigned device = 0;

    // Takes the forms that the driver takes; all zero for any other text.
    explicit PciAddress(const std::string& text);
    std::string bus_id(int domain_digits) const;
    bool operator==(const PciAddress&) const = default;
};

std::string state_path(const std::string& name);

// The cards as they are now, by address, without the hidden ones.
std::vector<Card> read_cards();
// A card that has gone from the machine counts as lost.
Card read_card(const std::string& address);
// As an nvmlGpuP2PStatus_t.
int peer_status(const Card& from, const Card& to);

// The number in the file `name`; 0 without one.
int injected_error(const std::string& name);

// Like the driver, opens every card's node, though only those of a simulated machine.
std::vector<int> open_nodes();

// Thrown to return a status from an entry point.
struct Status {
    int code;
};

inline void require(bool condition, int otherwise) {
    if (!condition)
        throw Status{otherwise};
}

void record_call(const char* function, const std::string& detail = "");

template <typename Body>
int status_of(const Body& body) {
    try {
        body();
        return 0;
    } catch (const Status& status) {
        return status.code;
    }
}

// Cut to fit, and always terminated.
void copy_text(const std::string& text, char* buffer, size_t size);

} // namespace stand_in

#define EXPORTED extern "C" __attribute__((visibility("default")))
// Exports `function` under a second name.
// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is declared.
#define ALIAS(name, function) EXPORTED decltype(function) name __attribute__((alias(#function)))
