#include "daemon/core/power_keeper.h"

#include "base/files.h"
#include "daemon/core/log.h"
#include "daemon/core/power_control.h"

#include <algorithm>

namespace gpurun {
namespace {

// Of NVIDIA's nodes, only the card's own takes a power reference when it is opened.
bool opening_keeps_awake(const Gpu& gpu, const std::string& node) {
    if (!gpu.uses_nvidia_driver())
        return std::ranges::contains(gpu.nodes, node);
    return matches_glob(
        gpu.nvidia_minor ? formatted("/dev/nvidia{}", *gpu.nvidia_minor) : "/dev/nvidia[0-9]*", node);
}

template <typename Map>
Strings addresses_in(const Map& cards) {
    Strings addresses;
    for (const auto& [address, card] : cards)
        addresses.push_back(address);
    return addresses;
}

} // namespace

PowerKeeper::PowerKeeper(const EventLoop& loop, Inventory& inventory, const Settings& settings,
                         std::string records)
    : loop_(loop), inventory_(inventory), settings_(settings), records_(std::move(records)),
      watcher_(loop, [this](const std::string& node) { node_opened(node); }) {
    inventory.changed.add([this](const Snapshot&) {
        for (const std::string& address : addresses_in(cards_))
            if (const Gpu* gpu = inventory_.snapshot().find(address); gpu == nullptr || !gpu->usable())
                let_go(address);
    });
}

void PowerKeeper::hold(const Gpu& gpu, uint64_t holder) {
    if (records_.empty() || finished_ || !inventory_.snapshot().manages_power_of(gpu))
        return;
    watcher_.watch_directory(gpu.uses_nvidia_driver() ? "/dev" : "/dev/dri");
    Card& card = cards_[gpu.address];
    card.holders.insert(holder);
    card.grace = loop_.after(settings_.power.wake_grace, [this, address = gpu.address] { let_go(address); });
    apply(gpu.address);
}

void PowerKeeper::release(const std::string& address, uint64_t holder) {
    const auto card = cards_.find(address);
    if (card != cards_.end() && card->second.holders.erase(holder) > 0 && card->second.holders.empty())
        let_go(address);
}

bool PowerKeeper::is_held(const std::string& address) const {
    const auto card = cards_.find(address);
    return card != cards_.end() && card->second.forced_on;
}

void PowerKeeper::finish(std::function<void()> done) {
    if (cards_.empty())
        return done();
    finished_ = std::move(done);
    for (const std::string& address : addresses_in(cards_))
        let_go(address);
}

void PowerKeeper::let_go(const std::string& address) {
    Card& card = cards_[address];
    card.holders.clear();
    card.grace.reset();
    apply(address);
}

void PowerKeeper::node_opened(const std::string& node) {
    for (const Gpu& gpu : inventory_.snapshot().gpus)
        if (cards_.contains(gpu.address) && opening_keeps_awake(gpu, node))
            let_go(gpu.address);
}

// One write at a time for each card, so that "auto" cannot overtake "on".
void PowerKeeper::apply(const std::string& address) {
    Card& card = cards_[address];
    const bool wanted = !card.holders.empty();
    if (card.writing || (wanted && card.forced_on))
        return;
    if (wanted != card.forced_on) {
        card.writing = true;
        return loop_.in_background(
            [wanted, records = records_, address] {
                return (wanted ? force_on : hand_back)(records, address);
            },
            [this, wanted, address](const Result<>& result) { applied(address, wanted, result); });
    }
    cards_.erase(address);
    if (cards_.empty())
        watcher_.stop();
    if (cards_.empty() && finished_)
        finished_();
}

void PowerKeeper::applied(const std::string& address, bool on, const Result<>& result) {
    log_message(result ? LOG_DEBUG : LOG_ERR,
                result ? (on ? "holding " + address + " on" : "handed " + address + " back to runtime PM")
                       : result.error().message,
                {"GPURUN_GPU=" + address});
    cards_[address].writing = false;
    cards_[address].forced_on = on;
    changed.notify(address);
    apply(address);
    // An awake card can be asked for what a sleeping one would not tell.
    if (const Gpu* gpu = inventory_.snapshot().find(address);
        on && gpu != nullptr && gpu->uses_nvidia_driver() && !gpu->nvidia_minor && is_held(address) &&
        !cards_[address].writing)
        inventory_.refresh();
}

} // namespace gpurun
