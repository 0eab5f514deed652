#pragma once

// What NVIDIA's driver says about its cards, and the protocol of `gpurunctl cuda-probe`:
// one CardQuery per line on its standard input, one CardReport per line on its standard output.

#include "base/json.h"
#include "base/text.h"

#include <sys/types.h>

#include <cstdint>

namespace gpurun {

// A process with a CUDA context. Display servers and other graphics clients are not among them.
struct CardProcess {
    pid_t pid = 0;             // May belong to another PID namespace, and so be missing from /proc.
    uint64_t memory_bytes = 0; // 0 when the driver does not say.

    bool operator==(const CardProcess&) const = default;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(CardProcess, pid, memory_bytes)

// A whole card, or one MIG instance of it: the thing that CUDA_VISIBLE_DEVICES names.
struct CardUnit {
    std::string uuid; // GPU-... or MIG-...
    std::string name;
    uint64_t total_bytes = 0; // 0 when the driver does not say, as on cards that share the host's memory.
    uint64_t used_bytes = 0;  // All that cannot be allocated, the driver's own share included.
    // Held neither by the driver nor by a listed compute or graphics process, so most likely by a process
    // in another container. A few tens of MiB are normal.
    uint64_t unexplained_bytes = 0;
    std::vector<CardProcess> processes;
    bool operator==(const CardUnit&) const = default;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(CardUnit, uuid, name, total_bytes, used_bytes,
                                                unexplained_bytes, processes)

struct Card : CardUnit {
    std::string address; // As in sysfs: 0000:01:00.0
    // The card cannot be used, and why. Of the other fields, only the address is then certain.
    std::string error;
    // With `error`: the card exists, but not for this process (a container, a device cgroup).
    // CUDA gives such a card no ordinal.
    bool hidden = false;
    bool drives_display = false;
    bool exclusive = false;   // Its compute mode admits one process at a time.
    bool mig_enabled = false; // Programs can then use only its instances.
    std::vector<CardUnit> mig_instances;
    Strings nvlink_peers;        // The address at the far end of each active link to another card.
    unsigned nvswitch_links = 0; // Cards that have such links all reach each other.

    bool operator==(const Card&) const = default;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Card, uuid, name, total_bytes, used_bytes, unexplained_bytes,
                                                processes, address, error, hidden, drives_display, exclusive,
                                                mig_enabled, mig_instances, nvlink_peers, nvswitch_links)

// The first query wakes every NVIDIA card, named or not: NVML opens them all until the helper's input ends.
struct CardQuery {
    Strings addresses;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(CardQuery, addresses)

struct CardReport {
    std::string error;       // NVML itself is missing or did not start; there are then no cards.
    std::vector<Card> cards; // One for each address asked, in the same order.
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(CardReport, error, cards)

// What `gpurunctl cuda-check` prints: whether CUDA starts and, if not, why.
struct CudaStart {
    bool ok = false;
    int code = 0;     // cuInit's; 0 when libcuda did not load.
    std::string name; // CUDA_ERROR_NO_DEVICE
    std::string cause;
    std::string remedy;
    int devices = 0;
    std::string driver_version; // The newest CUDA that the driver runs: 13.0
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(CudaStart, ok, code, name, cause, remedy, devices,
                                                driver_version)

// What `gpurunctl cuda-visible` prints: CUDA's devices under the inherited environment, by ordinal.
struct VisibleCards {
    Strings addresses;
    Strings uuids; // Always GPU-...: CUDA does not mark a MIG instance's own.
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(VisibleCards, addresses, uuids)

} // namespace gpurun
