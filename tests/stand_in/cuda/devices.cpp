// cuInit, the order and masking of devices, and their properties.

#include "tests/stand_in/cuda/driver.h"

#include <algorithm>
#include <cstring>
#include <optional>
#include <sstream>

namespace stand_in::cuda {
namespace {

struct Choice {
    const Card* card;
    const Unit* unit;

    bool operator==(const Choice&) const = default;
};

Choice whole(const Card& card) {
    return {&card, card.mig.empty() ? &card : &card.mig.front()};
}

std::vector<Card> cards_in_cuda_order() {
    std::vector<Card> cards = read_cards();
    std::erase_if(cards, std::mem_fn(&Card::lost));
    const char* order = getenv("CUDA_DEVICE_ORDER");
    if (order == nullptr || strcmp(order, "PCI_BUS_ID") != 0)
        std::ranges::stable_sort(cards, std::greater{}, &Card::speed);
    return cards;
}

// An ordinal, or a prefix of exactly one UUID.
std::optional<Choice> parse_entry(const std::string& entry, const std::vector<Card>& cards) {
    char* end = nullptr;
    const long ordinal = strtol(entry.c_str(), &end, 10);
    if (end != entry.c_str())
        return ordinal >= 0 && ordinal < std::ssize(cards) ? std::optional(whole(cards[ordinal]))
                                                           : std::nullopt;
    std::vector<Choice> matches;
    for (const Card& card : cards) {
        if (entry.starts_with("GPU-") && card.uuid.starts_with(entry))
            matches.push_back(whole(card));
        for (const Unit& instance : card.mig)
            if (entry.starts_with("MIG-") && instance.uuid.starts_with(entry))
                matches.push_back({&card, &instance});
    }
    return matches.size() == 1 ? std::optional(matches.front()) : std::nullopt;
}

std::vector<Choice> visible(const std::vector<Card>& cards) {
    std::vector<Choice> chosen;
    const char* mask = getenv("CUDA_VISIBLE_DEVICES");
    if (mask == nullptr)
        std::ranges::transform(cards, std::back_inserter(chosen), whole);
    std::istringstream entries(mask != nullptr ? mask : "");
    for (std::string entry; std::getline(entries, entry, ',');) {
        const auto choice = parse_entry(entry, cards);
        if (!choice)
            break;
        require(!std::ranges::contains(chosen, *choice), invalid_device);
        chosen.push_back(*choice);
    }
    // A process that can see a MIG instance sees nothing else.
    const auto instance = std::ranges::find_if(chosen, [](Choice each) { return !each.card->mig.empty(); });
    return instance == chosen.end() ? chosen : std::vector{*instance};
}

void start() {
    const int error = injected_error("cuda-init-error");
    require(error == 0, error);
    open_nodes();
    const std::vector<Card> cards = cards_in_cuda_order();
    for (const Choice& choice : visible(cards))
        driver().devices.emplace_back(*choice.card, *choice.unit);
    require(!driver().devices.empty(), no_device);
    driver().started_in = getpid();
}

int attribute_of(const Card& card, int attribute) {
    const PciAddress address(card.address);
    // The numbers are those of CUdevice_attribute.
    const std::map<int, unsigned> values{{1, 1024},
                                         {10, 32},
                                         {16, 64},
                                         {19, 1},
                                         {20, card.compute_mode},
                                         {31, 1},
                                         {33, address.bus},
                                         {34, address.device},
                                         {41, 1},
                                         {50, address.domain},
                                         {75, 8},
                                         {76, 6}};
    return values.contains(attribute) ? static_cast<int>(values.at(attribute)) : 0;
}

} // namespace

Driver& driver() {
    static Driver& state = *new Driver; // Stream threads may still run while the process exits.
    return state;
}

Device& device_at(int ordinal) {
    require(ordinal >= 0 && ordinal < std::ssize(driver().devices), invalid_device);
    return driver().devices[ordinal];
}

EXPORTED int cuInit(unsigned flags) {
    record_call(__func__);
    if (flags != 0)
        return invalid_value;
    static const int status = status_of(start);
    return status == 0 && driver().started_in != getpid() ? not_initialized : status;
}

EXPORTED int cuDeviceGetCount(int* count) {
    return call(__func__, [&] { *count = static_cast<int>(driver().devices.size()); });
}

EXPORTED int cuDeviceGet(int* device, int ordinal) {
    return call(__func__, [&] {
        device_at(ordinal);
        *device = ordinal;
    });
}

EXPORTED int cuDeviceGetName(char* text, int size, int device) {
    return call(__func__, [&] { copy_text(device_at(device).unit.name, text, size); });
}

EXPORTED int cuDeviceGetPCIBusId(char* text, int size, int device) {
    return call(__func__,
                [&] { copy_text(PciAddress(device_at(device).card.address).bus_id(4), text, size); });
}

EXPORTED int cuDeviceGetByPCIBusId(int* device, const char* bus_id) {
    return call(__func__, [&] {
        int ordinal = 0;
        while (PciAddress(device_at(ordinal).card.address) != PciAddress(bus_id))
            ++ordinal;
        *device = ordinal;
    });
}

EXPORTED int cuDeviceGetUuid_v2(unsigned char* bytes, int device) {
    return call(__func__, [&] {
        std::string digits = device_at(device).unit.uuid;
        digits.erase(0, strlen("GPU-"));
        std::erase(digits, '-');
        digits.resize(32, '0');
        for (size_t i = 0; i < 16; ++i)
            bytes[i] = strtoul(digits.substr(2 * i, 2).c_str(), nullptr, 16);
    });
}
ALIAS(cuDeviceGetUuid, cuDeviceGetUuid_v2);

EXPORTED int cuDeviceTotalMem_v2(size_t* bytes, int device) {
    return call(__func__, [&] { *bytes = device_at(device).unit.total_bytes; });
}
ALIAS(cuDeviceTotalMem, cuDeviceTotalMem_v2);

EXPORTED int cuDeviceGetAttribute(int* value, int attribute, int device) {
    return call(__func__, [&] { *value = attribute_of(device_at(device).card, attribute); });
}

EXPORTED int cuDeviceComputeCapability(int* major, int* minor, int device) {
    return call(__func__, [&] {
        *major = attribute_of(device_at(device).card, 75);
        *minor = attribute_of(device_at(device).card, 76);
    });
}

EXPORTED int cuDeviceCanAccessPeer(int* can, int device, int peer) {
    return call(__func__, [&] {
        *can = peer_status(device_at(device).card, device_at(peer).card) == 0 && device != peer ? 1 : 0;
    });
}

} // namespace stand_in::cuda
