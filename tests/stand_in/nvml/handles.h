#pragma once

#include "tests/stand_in/machine.h"

namespace stand_in::nvml {

enum : int {
    uninitialized = 1,
    invalid_argument = 2,
    not_supported = 3,
    not_found = 6,
    insufficient_size = 7,
    driver_not_loaded = 9,
    gpu_is_lost = 15,
};

// What an nvmlDevice_t points to.
struct Handle {
    std::string address;
    int instance; // -1 for the whole card.

    auto operator<=>(const Handle&) const = default;
};

const Handle* handle_for(const Card& card, int instance = -1);
void require_started();

template <typename Body>
int call(const char* function, const Body& body) {
    record_call(function);
    return status_of([&] {
        require_started();
        body();
    });
}

// Calls body(card, unit) with the card as it is now.
template <typename Body>
int call(const char* function, const Handle* handle, const Body& body) {
    record_call(function, handle != nullptr ? handle->address : "");
    return status_of([&] {
        require_started();
        require(handle != nullptr, invalid_argument);
        const Card card = read_card(handle->address);
        require(!card.lost(), gpu_is_lost);
        require(handle->instance < std::ssize(card.mig), invalid_argument);
        body(card, handle->instance < 0 ? static_cast<const Unit&>(card) : card.mig[handle->instance]);
    });
}

} // namespace stand_in::nvml
