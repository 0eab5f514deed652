#pragma once

#include "base/owners.h"
#include "base/result.h"

#include <cstdint>

namespace gpurun {

// Two ports in a row, below those that the kernel hands out for outgoing connections.
struct PortPair {
    uint16_t first = 0;
    UniqueFd hold; // While this is open no other job gets them. The ports themselves stay unbound.
};

Result<PortPair> reserve_ports();

// The first of a pair that ranks can agree on without talking.
uint16_t port_for_name(std::string_view job);

} // namespace gpurun
