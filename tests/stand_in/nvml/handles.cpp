// Starting NVML, and finding its devices.

#include "tests/stand_in/nvml/handles.h"

#include <unistd.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <set>

namespace stand_in::nvml {
namespace {

std::mutex mutex;
int starts = 0;
std::vector<int> nodes;
std::set<Handle> handles;

template <typename Matches>
const Handle* find_card(const Matches& matches) {
    const std::vector<Card> cards = read_cards();
    const auto card = std::ranges::find_if(cards, matches);
    require(card != cards.end(), not_found);
    return handle_for(*card);
}

} // namespace

const Handle* handle_for(const Card& card, int instance) {
    require(!card.lost(), gpu_is_lost);
    const std::lock_guard lock(mutex);
    return &*handles.insert({card.address, instance}).first;
}

void require_started() {
    const std::lock_guard lock(mutex);
    require(starts > 0, uninitialized);
}

EXPORTED int nvmlInit_v2() {
    record_call(__func__);
    if (const int error = injected_error("nvml-init-error"); error != 0)
        return error;
    if (access(state_path("cards.json").c_str(), R_OK) != 0)
        return driver_not_loaded;
    const std::lock_guard lock(mutex);
    if (starts++ == 0)
        nodes = open_nodes();
    return 0;
}
ALIAS(nvmlInit, nvmlInit_v2);

EXPORTED int nvmlInitWithFlags(unsigned /*flags*/) {
    return nvmlInit_v2();
}

EXPORTED int nvmlShutdown() {
    return call(__func__, [] {
        const std::lock_guard lock(mutex);
        if (--starts == 0)
            std::ranges::for_each(nodes, close);
    });
}

EXPORTED const char* nvmlErrorString(int status) {
    static const std::map<int, const char*> texts{{0, "Success"},
                                                  {uninitialized, "Uninitialized"},
                                                  {invalid_argument, "Invalid Argument"},
                                                  {not_supported, "Not Supported"},
                                                  {4, "Insufficient Permissions"},
                                                  {not_found, "Not Found"},
                                                  {insufficient_size, "Insufficient Size"},
                                                  {driver_not_loaded, "Driver Not Loaded"},
                                                  {gpu_is_lost, "GPU is lost"},
                                                  {18, "Driver/library version mismatch"}};
    return texts.contains(status) ? texts.at(status) : "Unknown Error";
}

EXPORTED int nvmlSystemGetDriverVersion(char* text, unsigned size) {
    return call(__func__, [&] { copy_text("580.00", text, size); });
}

EXPORTED int nvmlDeviceGetCount_v2(unsigned* count) {
    return call(__func__, [&] { *count = read_cards().size(); });
}
ALIAS(nvmlDeviceGetCount, nvmlDeviceGetCount_v2);

EXPORTED int nvmlDeviceGetHandleByIndex_v2(unsigned index, const Handle** handle) {
    return call(__func__, [&] {
        const std::vector<Card> cards = read_cards();
        require(index < cards.size(), invalid_argument);
        *handle = handle_for(cards[index]);
    });
}
ALIAS(nvmlDeviceGetHandleByIndex, nvmlDeviceGetHandleByIndex_v2);

EXPORTED int nvmlDeviceGetHandleByPciBusId_v2(const char* bus_id, const Handle** handle) {
    return call(__func__, [&] {
        *handle = find_card([&](const Card& card) { return PciAddress(card.address) == PciAddress(bus_id); });
    });
}
ALIAS(nvmlDeviceGetHandleByPciBusId, nvmlDeviceGetHandleByPciBusId_v2);

EXPORTED int nvmlDeviceGetHandleByUUID(const char* uuid, const Handle** handle) {
    return call(__func__, [&] { *handle = find_card([&](const Card& card) { return card.uuid == uuid; }); });
}

EXPORTED int nvmlDeviceGetIndex(const Handle* handle, unsigned* index) {
    return call(__func__, handle, [&](const Card& card, const Unit&) {
        const std::vector<Card> cards = read_cards();
        *index = std::ranges::find(cards, card.address, &Card::address) - cards.begin();
    });
}

EXPORTED int nvmlDeviceGetMigMode(const Handle* handle, unsigned* current, unsigned* pending) {
    return call(__func__, handle, [&](const Card& card, const Unit&) {
        require(!card.mig.empty(), not_supported);
        *current = *pending = 1;
    });
}

EXPORTED int nvmlDeviceGetMaxMigDeviceCount(const Handle* handle, unsigned* count) {
    return call(__func__, handle, [&](const Card& card, const Unit&) { *count = card.mig.empty() ? 0 : 7; });
}

EXPORTED int nvmlDeviceGetMigDeviceHandleByIndex(const Handle* handle, unsigned index,
                                                 const Handle** instance) {
    return call(__func__, handle, [&](const Card& card, const Unit&) {
        require(index < card.mig.size(), not_found);
        *instance = handle_for(card, static_cast<int>(index));
    });
}

} // namespace stand_in::nvml
