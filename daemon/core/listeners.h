#pragma once

#include <functional>
#include <vector>

namespace gpurun {

// Callbacks that are added at start-up and stay for the daemon's life.
template <typename... Args>
class Listeners {
public:
    void add(std::function<void(Args...)> listener) { listeners_.push_back(std::move(listener)); }
    void notify(Args... args) const {
        for (const auto& listener : listeners_)
            listener(args...);
    }

private:
    std::vector<std::function<void(Args...)>> listeners_;
};

} // namespace gpurun
