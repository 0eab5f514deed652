#pragma once

#include "daemon/core/inventory.h"
#include "daemon/core/node_watcher.h"
#include "settings/settings.h"

#include <set>

namespace gpurun {

// Holds a card on from a request until a program opens it, its holders end or the grace time is over.
class PowerKeeper {
public:
    PowerKeeper(const EventLoop& loop, Inventory& inventory, const Settings& settings, std::string records);
    PowerKeeper(const PowerKeeper&) = delete;

    // Returns at once; each card wakes on a thread of its own. Does nothing for a card that is not ours to
    // manage.
    void hold(const Gpu& gpu, uint64_t holder);
    void release(const std::string& address, uint64_t holder);
    bool is_held(const std::string& address) const;
    // Also while the write that begins or ends the hold is under way.
    bool may_be_held(const std::string& address) const { return cards_.contains(address); }

    // Hands back every card, and calls `done` once no write is under way.
    void finish(std::function<void()> done);

    // Given the address of a card that is now held, or no longer.
    Listeners<const std::string&> changed;

private:
    struct Card {
        std::set<uint64_t> holders;
        Watch grace;
        bool forced_on = false;
        bool writing = false;
    };

    void let_go(const std::string& address);
    void node_opened(const std::string& node);
    void apply(const std::string& address);
    void applied(const std::string& address, bool on, const Result<>& result);

    const EventLoop& loop_;
    Inventory& inventory_;
    const Settings& settings_;
    std::string records_;
    NodeWatcher watcher_;
    std::map<std::string, Card> cards_; // Only those that are held, or being handed back.
    std::function<void()> finished_;
};

} // namespace gpurun
